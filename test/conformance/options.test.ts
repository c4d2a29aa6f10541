import { asyncScheduler, EMPTY, NEVER, of } from 'rxjs';
import {
  AdaptiveLimiter,
  batchMap,
  batchMapFrom,
  batchWritable,
  BatchMetrics,
  budgetedBuffer,
  bufferByBytes,
  bufferTimeOrSize,
  MemoryBudget,
  waitThenDrop,
  RateLimiter,
} from '../../src';
import { expectRefusal, observe } from '../support/observe';

const write = () => EMPTY;

// A rule is what an option accepts, in words; values that it takes; and values that it refuses,
// each with the way that the message shows it.
const numbers = (...values) => [...values, NaN].map((value) => [value, `${value}`]);
const numeric = (accepts, good, bad) => [accepts, good, [...numbers(...bad), ['1', "'1'"]]];
const object = [{}, 'an object'];
const aFunction = ['a function', [write], [object]];
const aDelay = numeric(
  '0 to 2147483647 ms, or Infinity',
  [0, 0.5, 2 ** 31 - 1, Infinity],
  [-1, 2 ** 31],
);
const aByteLimit = numeric('a number over 0', [0.5], [0, -1]);
const aByteCount = numeric('a finite number, 0 or more', [0, 0.5], [-1, Infinity]);
const aLimitFrom = (least, ...good) =>
  numeric(`an integer, ${least} or more, or Infinity`, [least, ...good], [least - 1, 1.5]);
const oneOf = (...choices) => [`'${choices.join("' or '")}'`, choices, [['Drop', "'Drop'"]]];
const inputs = [NEVER, Promise.resolve(), []];
const notInputs = [object, ['now', "'now'"], [write, 'a function']];

const common = {
  sizeOf: aFunction,
  onDrop: aFunction,
  onWarning: aFunction,
  warnEveryMs: aDelay,
  metrics: ['a BatchMetrics', [new BatchMetrics()], [object, [{ tally: {} }, 'an object']]],
  scheduler: [
    'a scheduler',
    [asyncScheduler],
    [{ now: write }, { schedule: write }].map((half) => [half, 'an object']),
  ],
};
const batch = {
  maxItems: aLimitFrom(1, Infinity),
  maxAgeMs: aDelay,
  itemOverheadBytes: aByteCount,
  batchOverheadBytes: aByteCount,
  whenOversize: oneOf('alone', 'drop', 'error'),
  flushOn: ['an Observable, a Promise or an iterable', inputs, notInputs],
  ...common,
};
const limited = { maxBytes: aByteLimit, ...batch };
const delivery = {
  concurrency: numeric('an integer, 1 or more', [1], [0, 1.5]),
  maxQueuedItems: aLimitFrom(0, Infinity),
  budget: [
    'a MemoryBudget',
    [new MemoryBudget()],
    [
      [1000, '1000'],
      ...[new MemoryBudget().streamBytes$, new BatchMetrics()].map((value) => [value, 'an object']),
    ],
  ],
  key: aFunction,
  timeoutMs: aDelay,
  retry: [
    'an object',
    [{}],
    [
      [3, '3'],
      [[], 'an array'],
    ],
  ],
  whenFailed: oneOf('error', 'drop'),
  pauseWhen: [
    'an Observable',
    [NEVER],
    [
      [true, 'true'],
      [Promise.resolve(), 'an object'],
    ],
  ],
  limiter: [
    'a RateLimiter or an AdaptiveLimiter, or an array of them',
    [new RateLimiter(), [new AdaptiveLimiter(), new RateLimiter()], []],
    [
      [{ writes: 5 }, 'an object'],
      [[undefined], 'an array'],
    ],
  ],
  graceMs: aDelay,
};
const anyConcurrency = numeric(
  'an integer, 1 or more, or Infinity where no bytes are counted',
  [1, Infinity],
  [0, 1.5],
);
const waiting = { waitMs: aDelay, maxWaitingItems: aLimitFrom(0, Infinity) };
const retry = {
  count: aLimitFrom(0, Infinity),
  delayMs: aDelay,
  maxDelayMs: aDelay,
  jitter: numeric('0 to 1', [0, 1], [-0.1, 1.1]),
  shouldRetry: aFunction,
  shouldSplit: aFunction,
  maxThrottledMs: numeric('a number, 0 or more', [0, Infinity], [-1]),
  maxRejectedInARow: aLimitFrom(0, Infinity),
  wakeOn: batch.flushOn,
  onRetry: aFunction,
};
const collapse = { collapseBy: aFunction, combine: aFunction };
const keep = { ...collapse, priorityOf: aFunction };
const stopOn = [
  'an AbortSignal, an Observable, a Promise or an iterable',
  [AbortSignal.abort(), ...inputs],
  [
    ...notInputs,
    ...[new AbortController(), new EventTarget(), { aborted: true }].map((value) => [
      value,
      'an object',
    ]),
  ],
];
const checkpoint = ['an object', [{ positionOf: write, save: write }], [[write, 'a function']]];

const whenOverloaded = oneOf('drop', 'dropOldest', 'error');
const ordered = ['true or false', [true, false], [['yes', "'yes'"]]];

const deliveries = [
  [
    'waitThenDrop',
    (options) => waitThenDrop(write, { collapseBy: write, ...options }),
    { whenOverloaded, ...delivery, concurrency: anyConcurrency, ...waiting, ...common, ...keep },
  ],
  [
    'batchMap',
    (options) => batchMap(write, { whenOverloaded: 'drop', collapseBy: write, ...options }),
    {
      whenOverloaded,
      ordered,
      ...limited,
      ...delivery,
      ...waiting,
      ...keep,
    },
  ],
  [
    'batchMapFrom',
    (options) => batchMapFrom([], write, { collapseBy: write, ...options }),
    { stopOn, checkpoint, ordered, ...limited, ...delivery, ...collapse },
  ],
  [
    'batchWritable',
    (options) => batchWritable(write, { collapseBy: write, ...options }).abort(),
    { stopOn, checkpoint, ordered, ...limited, ...delivery, ...collapse },
  ],
];

const refuses = (action, caller, name, accepts, [value, shown]) =>
  expectRefusal(
    () => action(value),
    typeof value === 'number' ? RangeError : TypeError,
    `${caller}: ${name} must be ${accepts}; got ${shown}`,
  );

function follows(action, caller, name, [accepts, good, bad]) {
  for (const value of good) action(value);
  for (const refused of [...bad, [null, 'null']]) refuses(action, caller, name, accepts, refused);
}

describe.each(
  [
    ['bufferByBytes', (options) => bufferByBytes(1, options), batch],
    ['bufferTimeOrSize', bufferTimeOrSize, limited],
    ['budgetedBuffer', (options) => budgetedBuffer(NEVER, options), limited],
    ...deliveries,
    ...deliveries.map(([caller, make]) => [caller, (retry) => make({ retry }), retry, 'retry.']),
    [
      'MemoryBudget',
      (options) => new MemoryBudget(options),
      {
        bytes: numeric('a number over 0, or an Observable', [0.5, Infinity, NEVER], [0]),
        waitingBytes: numeric('a number, 0 or more', [0, Infinity], [-1]),
        maxStreamBytes: aByteLimit,
        pressure: delivery.pauseWhen,
        yieldEveryBytes: aByteLimit,
      },
    ],
  ].map(([caller, make, rules, path = '']) => [caller, make, rules, path]),
)('%s', (caller, make, rules, path) => {
  for (const [name, rule] of Object.entries(rules)) {
    it(`checks ${path}${name} at the call`, () => {
      follows((value) => make({ [name]: value }), caller, path + name, rule);
      if (name !== 'whenOverloaded') make({ [name]: undefined });
    });
  }

  it.each(['maxSize', 'toString'])(`refuses the unknown option ${path}%s`, (name) => {
    const known = Object.keys(rules).join(', ');
    const message = `${caller}: unknown option '${path}${name}'; it takes ${known}`;
    expectRefusal(() => make({ [name]: undefined }), TypeError, message);
  });
});

const missing = [undefined, 'undefined'];
const aWrite = ['a function', [write], [object, missing]];
const anOptions = [
  'an object',
  [{}, undefined],
  [
    [50, '50'],
    [[], 'an array'],
    [write, 'a function'],
  ],
];

it.each([
  [
    'bufferByBytes',
    'maxBytes',
    bufferByBytes,
    ['a number over 0', [Infinity], [...aByteLimit[2], missing]],
  ],
  [
    'budgetedBuffer',
    'budget',
    budgetedBuffer,
    [
      'an Observable or a MemoryBudget',
      [NEVER, new MemoryBudget()],
      [[9, '9'], [{ shares: {} }, 'an object'], missing],
    ],
  ],
  ['waitThenDrop', 'write', waitThenDrop, aWrite],
  ['batchMap', 'write', (value) => batchMap(value, { whenOverloaded: 'drop' }), aWrite],
  ['batchMapFrom', 'write', (value) => batchMapFrom([], value), aWrite],
  [
    'batchMapFrom',
    'source',
    (value) => batchMapFrom(value, write),
    [
      'an iterable, an async iterable, a ReadableStream or a function that returns one (for an Observable, use batchMap; for a readline interface, readLines from rxjs-batching/node)',
      [new Set(), () => []],
      [[of(1), 'an object'], [Promise.resolve([]), 'an object'], missing],
    ],
  ],
  ['bufferByBytes', 'options', (value) => bufferByBytes(1, value), anOptions],
  ['bufferTimeOrSize', 'options', bufferTimeOrSize, anOptions],
  ['budgetedBuffer', 'options', (value) => budgetedBuffer(NEVER, value), anOptions],
  ['waitThenDrop', 'options', (value) => waitThenDrop(write, value), anOptions],
  ['batchMapFrom', 'options', (value) => batchMapFrom([], write, value), anOptions],
  ['MemoryBudget', 'options', (value) => new MemoryBudget(value), anOptions],
  [
    'MemoryBudget.join',
    'slots',
    (value) => new MemoryBudget().join(value),
    numeric('an integer, 1 or more', [1, undefined], [0, 1.5, Infinity]),
  ],
])('%s checks its %s argument at the call', (caller, name, action, rule) => {
  follows(action, caller, name, rule);
});

it.each([undefined, {}])('batchMap requires whenOverloaded (options %p)', (options) => {
  refuses(
    () => batchMap(write, options),
    'batchMap',
    'whenOverloaded',
    "'drop' or 'dropOldest' or 'error'",
    missing,
  );
});

it.each(deliveries)('%s refuses endless concurrency where a budget applies', (caller, make) => {
  const budget = caller === 'waitThenDrop' ? new MemoryBudget() : undefined;
  const accepts = 'finite where a budget applies';
  refuses((concurrency) => make({ concurrency, budget }), caller, 'concurrency', accepts, [
    Infinity,
    'Infinity',
  ]);
});

it('waitThenDrop names the limiter as the reason that it refuses endless concurrency', () => {
  const limiter = new RateLimiter({ bytes: 1000 });
  const make = (concurrency) => waitThenDrop(write, { concurrency, limiter });
  const accepts = 'finite where a limiter of bytes applies';
  refuses(make, 'waitThenDrop', 'concurrency', accepts, [Infinity, 'Infinity']);
});

it.each(deliveries.slice(1))('%s takes endless maxBytes only with a budget', (caller, make) => {
  make({ maxBytes: Infinity, budget: new MemoryBudget() });
  const accepts = 'finite unless a budget is given';
  refuses((maxBytes) => make({ maxBytes }), caller, 'maxBytes', accepts, [Infinity, 'Infinity']);
});

it('an operator ignores later changes to its options', () => {
  const options = { maxItems: 1 };
  const operator = bufferTimeOrSize(options);
  options.maxItems = 2;
  expect(observe(of(1, 2).pipe(operator)).values).toEqual([[1], [2]]);
});
