import { aCountFrom, aLimitFrom, check, checkOptions, type Rules } from '../base/options';

/** How items are dealt. */
export interface RoundRobinOptions {
  /** How many workers take turns. */
  readonly workers: number;
  /** How many items in a row go to one worker. Default 1,000. */
  readonly runLength?: number | undefined;
}

/**
 * Makes a key function that deals items to workers 0 to `workers - 1` in runs: counting from 0,
 * call n gives `floor(n / runLength) % workers`.
 *
 * Give all streams the same function. With one each, they all start at worker 0 and move on in
 * step, so one worker is busy while the others wait.
 *
 * @example
 * ```ts
 * import { groupBy, mergeMap, range, toArray } from 'rxjs';
 * import { roundRobin } from 'rxjs-batching/spread';
 *
 * range(0, 6)
 *   .pipe(
 *     groupBy(roundRobin({ workers: 2, runLength: 2 })),
 *     mergeMap((share) => share.pipe(toArray())),
 *   )
 *   .subscribe(console.log); // [0, 1, 4, 5], then [2, 3]
 * ```
 */
export function roundRobin(options: RoundRobinOptions): () => number {
  const rules: Rules<RoundRobinOptions> = { workers: aCountFrom(1), runLength: aLimitFrom(1) };
  const { workers, runLength = 1000 } = checkOptions('roundRobin', options, rules);
  check('roundRobin', 'workers', workers, rules.workers);
  let calls = 0;
  return () => Math.floor(calls++ / runLength) % workers;
}
