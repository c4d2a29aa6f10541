export {
  BatchingError,
  RetryableError,
  type BatchingErrorCode,
  type RetryableErrorOptions,
} from './base/errors';
