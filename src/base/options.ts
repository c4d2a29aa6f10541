import { from, isObservable, type ObservableInput } from 'rxjs';

/** `T`, hidden from inference. TypeScript's own `NoInfer` would need version 5.4. */
export type Uninferred<T> = [T][T extends unknown ? 0 : never];

/** What an argument or option accepts: in words for the error message, and as a test. */
export interface Rule {
  readonly accepts: string;
  readonly test: (value: unknown) => boolean;
}

/** A rule for each option of `Options`, so that the compiler notices one that is left out. */
export type Rules<Options> = { readonly [Name in keyof Options]-?: Rule };

/** Timers take a signed 32-bit delay; past it they fire at once. */
export const MAX_DELAY_MS = 0x7fffffff;

export const isNumber = (value: unknown): value is number => typeof value === 'number';

/** Whether `value` has a method called `name`. Unlike `instanceof`, it holds across builds. */
export const hasMethod = (value: unknown, name: PropertyKey): boolean =>
  typeof (value as Record<PropertyKey, unknown> | null | undefined)?.[name] === 'function';

export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  hasMethod(value, 'then');

export const aBoolean: Rule = {
  accepts: 'true or false',
  test: (value) => typeof value === 'boolean',
};

export const aFunction: Rule = {
  accepts: 'a function',
  test: (value) => typeof value === 'function',
};

export const anObject: Rule = {
  accepts: 'an object',
  test: (value) => describe(value) === 'an object',
};

export const aScheduler: Rule = {
  accepts: 'a scheduler',
  test: (value) => hasMethod(value, 'schedule') && hasMethod(value, 'now'),
};

export const anObservable: Rule = { accepts: 'an Observable', test: isObservable };

export const anObservableInput: Rule = {
  accepts: 'an Observable, a Promise or an iterable',
  test: (value) => {
    try {
      return typeof value === 'object' && !!from(value as ObservableInput<unknown>);
    } catch {
      return false;
    }
  },
};

export const aSize: Rule = {
  accepts: 'a number, 0 or more',
  test: (value) => isNumber(value) && value >= 0,
};

export const aByteLimit: Rule = {
  accepts: 'a number over 0',
  test: (value) => isNumber(value) && value > 0,
};

export const aByteCount: Rule = {
  accepts: 'a finite number, 0 or more',
  test: (value) => isNumber(value) && value >= 0 && value < Infinity,
};

export const aDelay: Rule = {
  accepts: '0 to 2147483647 ms, or Infinity',
  test: (value) => isNumber(value) && value >= 0 && (value <= MAX_DELAY_MS || value === Infinity),
};

export const aCountFrom = (least: number): Rule => ({
  accepts: `an integer, ${least} or more`,
  test: (value) => Number.isInteger(value) && (value as number) >= least,
});

export const aLimitFrom = (least: number): Rule => ({
  accepts: `an integer, ${least} or more, or Infinity`,
  test: (value) => isNumber(value) && value >= least && Math.floor(value) === value,
});

export const oneOf = (...choices: string[]): Rule => ({
  accepts: choices.map(describe).join(' or '),
  test: (value) => choices.includes(value as string),
});

/** Shows a value in an error message without running any of its code. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return `'${value}'`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (Array.isArray(value)) return 'an array';
  return typeof value === 'object' && value ? 'an object' : String(value);
}

/** The error for a bad value: a RangeError for a number, else a TypeError. */
export function refusal(caller: string, name: string, accepts: string, value: unknown): Error {
  const Kind = isNumber(value) ? RangeError : TypeError;
  return new Kind(`${caller}: ${name} must be ${accepts}; got ${describe(value)}`);
}

/** Throws unless a required argument follows its rule. */
export function check(caller: string, name: string, value: unknown, rule: Rule): void {
  if (!rule.test(value)) throw refusal(caller, name, rule.accepts, value);
}

/**
 * Throws for an unknown option name or a value that breaks its rule. Returns a copy without the
 * `undefined` options, ready to spread over defaults and safe from later changes to the original.
 * `path` comes before the names of nested options.
 *
 * An instance of a class may have members of its own besides, and its methods keep their `this`.
 */
export function checkOptions<Options extends object>(
  caller: string,
  options: Options | undefined = {} as Options,
  rules: Readonly<Record<string, Rule>>,
  path = '',
): Options {
  check(caller, 'options', options, anObject);
  const known = Object.keys(rules);
  const isInstance = isClassInstance(options);
  for (const name of Object.keys(options)) {
    if (isInstance || known.includes(name)) continue;
    throw new TypeError(`${caller}: unknown option '${path}${name}'; it takes ${known.join(', ')}`);
  }
  const checked: Record<string, unknown> = {};
  for (const name of known) {
    const value = (options as Record<string, unknown>)[name];
    if (value === undefined) continue;
    check(caller, path + name, value, rules[name] as Rule);
    checked[name] = isInstance && typeof value === 'function' ? value.bind(options) : value;
  }
  return checked as Options;
}

/** By name, since a plain object can come from another realm. */
function isClassInstance(value: object): boolean {
  const prototype = Object.getPrototypeOf(value) as { constructor?: { name?: string } } | null;
  return (prototype?.constructor?.name ?? 'Object') !== 'Object';
}
