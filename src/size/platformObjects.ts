/**
 * Where the platform's objects keep what they carry, which is seldom in own properties. Only what
 * is named here is read: other getters lead out of the item, lay out the page or open a stream.
 */
import { asByteCount } from './binaryBytes';

const ERROR_PROPERTIES = ['message', 'stack', 'cause', 'errors', 'error', 'suppressed'];

/** Those of events, and of a request, a response, an image, a transfer of files, a URL or a RegExp. */
const CONTENT_PROPERTIES = [
  'data',
  'detail',
  'message',
  'error',
  'reason',
  'state',
  'newValue',
  'oldValue',
  'request',
  'formData',
  'dataTransfer',
  'clipboardData',
  'files',
  'url',
  'headers',
  'href',
  'source',
];

/** The names of the properties that may hold an object's content. An ordinary object has none. */
export function contentProperties(object: object, kind: string): readonly string[] {
  if (object instanceof Error || kind === 'Error') return ERROR_PROPERTIES;
  return kind !== 'Object' || isEvent(object) ? CONTENT_PROPERTIES : [];
}

/** By shape, since a library such as `ws` has event classes that do not extend `Event`. */
const isEvent = (object: object): boolean => inherits(object, 'target') && inherits(object, 'type');

const inherits = (object: object, name: string): boolean =>
  name in object && !Object.hasOwn(object, name);

/** By name, since the `forEach` of an iterator or a stream would use it up. */
export const isCollection = (object: object, kind: string): object is Map<unknown, unknown> =>
  /^(Map|Set|Headers|FormData|URLSearchParams)$/.test(kind) ||
  object instanceof Map ||
  object instanceof Set;

/** A pixel and a sample of sound take as much. */
const MEDIA_UNIT_BYTES = 4;

/** The two properties whose product is the number of pixels or samples. */
const DIMENSIONS_BY_KIND: Partial<Record<string, readonly [string, string]>> = {
  ImageBitmap: ['width', 'height'],
  VideoFrame: ['codedWidth', 'codedHeight'],
  AudioBuffer: ['length', 'numberOfChannels'],
  AudioData: ['numberOfFrames', 'numberOfChannels'],
};

/** The size of content that cannot be read without consuming or copying it, as far as it is told. */
export function declaredBytes(object: object, kind: string): number {
  return asByteCount(declaredLength(object, kind)) ?? 0;
}

function declaredLength(object: object, kind: string): unknown {
  if (kind === 'Request' || kind === 'Response') {
    const { headers, bodyUsed, body } = object as Response;
    return bodyUsed || body === null ? 0 : Number(headers.get('content-length'));
  }
  const dimensions = DIMENSIONS_BY_KIND[kind];
  if (!dimensions) return kind === 'Object' ? 0 : (object as Partial<ArrayBuffer>).byteLength;
  return dimensions.reduce((bytes, name) => bytes * object[name as keyof object], MEDIA_UNIT_BYTES);
}

/**
 * Whether an object is a DOM node, a window or a connection. An item only points at such a thing,
 * which lives on without it, and from which most of the program can be reached.
 */
export function isEnvironment(object: object): boolean {
  const takesListeners = 'addEventListener' in object || 'addListener' in object;
  return takesListeners && ('nodeType' in object || 'window' in object || 'readyState' in object);
}
