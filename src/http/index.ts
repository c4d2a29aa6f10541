export { HttpError } from './HttpError';
export {
  httpWrite,
  type HttpRequest,
  type HttpResult,
  type HttpWriteOptions,
  type ResponseLike,
} from './httpWrite';
