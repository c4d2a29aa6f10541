import { File } from 'node:buffer';
import { EventEmitter } from 'node:events';
import { Socket } from 'node:net';
import { runInNewContext } from 'node:vm';
import { heapBytes, payloadBytes } from '../../src';

const CONTENT_BYTES = 100_000;
const text = 'a'.repeat(CONTENT_BYTES);

/** Headers, names and a stack trace take less than this. */
const SLACK_BYTES = 5000;

/** An object of a class that only browsers have: its properties are getters of the prototype. */
function browserObject(kind, properties) {
  const prototype = { constructor: class {}, [Symbol.toStringTag]: kind };
  for (const [name, value] of Object.entries(properties)) {
    Object.defineProperty(prototype, name, { enumerable: true, get: () => value });
  }
  return Object.create(prototype);
}

const browserEvent = (kind, properties) =>
  browserObject(kind, { type: 'x', target: null, ...properties });

/** As the `ws` package makes it: no `Event`, no kind of its own, and no own property. */
class LibraryMessageEvent {
  #data;
  constructor(data) {
    this.#data = data;
  }
  get type() {
    return 'message';
  }
  get target() {
    return null;
  }
  get data() {
    return this.#data;
  }
}

const tagged = (Base) =>
  class extends Base {
    get [Symbol.toStringTag]() {
      return 'Tagged';
    }
  };

function formWith(value) {
  const form = new FormData();
  form.append('field', value);
  return form;
}

const declaring = { headers: { 'content-length': String(CONTENT_BYTES) } };

const containers = {
  'a MessageEvent of text': () => new MessageEvent('message', { data: text }),
  'a MessageEvent of binary data': () => new MessageEvent('message', { data: Buffer.from(text) }),
  "a library's MessageEvent": () => new LibraryMessageEvent(text),
  'a CustomEvent': () => new CustomEvent('x', { detail: { rows: [text] } }),
  'an Event with data of its own': () => Object.assign(new Event('x'), { data: text }),
  'an ErrorEvent': () => browserEvent('ErrorEvent', { error: new Error('', { cause: text }) }),
  'a StorageEvent': () => browserEvent('StorageEvent', { newValue: text }),
  "a StorageEvent's old value": () => browserEvent('StorageEvent', { oldValue: text }),
  "an ErrorEvent's message": () => browserEvent('ErrorEvent', { message: text }),
  'a FetchEvent': () =>
    browserEvent('FetchEvent', { request: new Request(`http://localhost/${text}`) }),
  'a FormDataEvent': () => browserEvent('FormDataEvent', { formData: formWith(text) }),
  'a ClipboardEvent': () => browserEvent('ClipboardEvent', { clipboardData: { text } }),
  'a PopStateEvent': () => browserEvent('PopStateEvent', { state: { text } }),
  'a PromiseRejectionEvent': () => browserEvent('PromiseRejectionEvent', { reason: text }),
  'a DragEvent': () => {
    const files = Object.assign(browserObject('FileList', {}), [new File([text], 'a.txt')]);
    return browserEvent('DragEvent', { dataTransfer: browserObject('DataTransfer', { files }) });
  },
  Headers: () => new Headers({ cookie: text }),
  'FormData of text': () => formWith(text),
  'FormData of a file': () => formWith(new File([text], 'a.txt')),
  "FormData with Bun's toJSON": () =>
    Object.assign(formWith(new File([text], 'a.txt')), { toJSON: () => ({ field: {} }) }),
  URLSearchParams: () => new URLSearchParams({ q: text }),
  'a URL in a Set': () => new Set([new URL(`http://localhost/${text}`)]),
  'a Request': () => new Request('http://localhost/', { method: 'POST', body: text, ...declaring }),
  'a Response': () => new Response(text, declaring),
  "a Response's headers": () => new Response(null, { headers: { link: text } }),
  ImageData: () => browserObject('ImageData', { data: new Uint8ClampedArray(CONTENT_BYTES) }),
  'an ImageBitmap': () => browserObject('ImageBitmap', { width: 250, height: 100 }),
  'a VideoFrame': () => browserObject('VideoFrame', { codedWidth: 250, codedHeight: 100 }),
  'an AudioBuffer': () => browserObject('AudioBuffer', { length: 12_500, numberOfChannels: 2 }),
  AudioData: () => browserObject('AudioData', { numberOfFrames: 12_500, numberOfChannels: 2 }),
  'an EncodedVideoChunk': () => browserObject('EncodedVideoChunk', { byteLength: CONTENT_BYTES }),
  'a DOMException': () => Object.assign(new DOMException(text), { stack: '' }),
  'an AggregateError': () => new AggregateError([text]),
  'an AggregateError of another realm': () =>
    runInNewContext('new AggregateError([text])', { text }),
  'a SuppressedError': () =>
    Object.defineProperties(new Error(), {
      error: { value: text.slice(CONTENT_BYTES / 2) },
      suppressed: { value: text.slice(CONTENT_BYTES / 2) },
    }),
  "an Error's stack": () => Object.defineProperty(new Error(), 'stack', { value: text }),
  'a RegExp': () => new RegExp(text),
  'a boxed string in a Set': () => new Set([Object(text)]),
  'a BigInt in a Set': () => new Set([1n << BigInt(8 * CONTENT_BYTES)]),
  'a tagged instance': () => Object.assign(new (tagged(class {}))(), { text, byteLength: 1 }),
  'a tagged Map': () => new (tagged(Map))([[1, text]]),
  'a tagged Set': () => new (tagged(Set))([text]),
  'a tagged Error': () => new (tagged(Error))('', { cause: text }),
};

describe.each([
  ['payloadBytes', payloadBytes],
  ['heapBytes', heapBytes],
])('%s', (_, measure) => {
  it.each(Object.keys(containers))('counts what %s carries, alone or in plain data', (name) => {
    const container = containers[name]();
    for (const value of [container, { list: [container] }]) {
      expect(measure(value)).toBeGreaterThanOrEqual(CONTENT_BYTES);
      expect(measure(value)).toBeLessThan(CONTENT_BYTES + SLACK_BYTES);
    }
  });

  it('leaves a body to be read, and counts it only until then', async () => {
    const response = new Response(text, declaring);
    measure(response);
    expect(await response.text()).toBe(text);
    expect(measure(response)).toBeLessThan(SLACK_BYTES);
  });

  it('counts no declared length where there is no body', () => {
    expect(measure(new Response(null, declaring))).toBeLessThan(SLACK_BYTES);
  });

  it.each([NaN, -1e6, 0.5, Infinity, '9999', 10_000n])('ignores a byteLength of %p', (claim) => {
    expect(measure(browserObject('ArrayBuffer', { byteLength: claim }))).toBe(144);
  });

  it("does not follow an event's target", () => {
    expect(measure(browserEvent('MouseEvent', { target: { text } }))).toBe(144);
  });

  it.each([
    ['a DOM node', () => Object.assign(new EventTarget(), { nodeType: 1 })],
    ['a window', () => Object.assign(new EventTarget(), { window: null })],
    ['a socket', () => new Socket()],
  ])('does not enter %s that an item points at', (_, make) => {
    const read = jest.fn(() => text);
    const target = Object.defineProperty(make(), 'app', { enumerable: true, get: read });
    expect(measure({ type: 'message', target })).toBeLessThan(300);
    expect(read).not.toHaveBeenCalled();
  });

  it('enters other emitters, and records that only have such names', () => {
    const emitter = Object.assign(new EventEmitter(), { text });
    const record = { readyState: 1, addListener: null, text };
    expect(measure([emitter, record])).toBeGreaterThan(2 * CONTENT_BYTES);
  });
});
