import { checkOptions, type Rules } from '../base/options';
import { MemoryBudget } from '../budget/MemoryBudget';
import { budgetRules, type MemoryBudgetOptions } from '../budget/options';
import { memoryLimit } from './memoryLimit';
import {
  aShare,
  monitorPressure,
  pressureRules,
  type MemoryPressureOptions,
} from './memoryPressure';

/** Options of {@link processMemoryBudget}: those of the monitor, and of the budget that it feeds. */
export interface ProcessMemoryBudgetOptions
  extends MemoryPressureOptions, Omit<MemoryBudgetOptions, 'bytes' | 'pressure'> {
  /** The budget's share of `memoryLimit()`. Default: 0.2. */
  readonly ratio?: number | undefined;
}

/**
 * A {@link MemoryBudget} sized for this process, which pauses its pull sources when memory runs
 * short for any reason. Make one and share it: each call takes `ratio` of the limit anew.
 *
 * @example
 * ```ts
 * import { batchMapFrom } from 'rxjs-batching';
 * import { processMemoryBudget } from 'rxjs-batching/node';
 *
 * const budget = processMemoryBudget();
 * const copy = (rows: AsyncIterable<object>, save: (rows: object[]) => Promise<void>) =>
 *   batchMapFrom(rows, save, { budget });
 * ```
 */
export function processMemoryBudget(options?: ProcessMemoryBudgetOptions): MemoryBudget {
  const caller = 'processMemoryBudget';
  const rules: Rules<ProcessMemoryBudgetOptions> = {
    ratio: aShare,
    waitingBytes: budgetRules.waitingBytes,
    maxStreamBytes: budgetRules.maxStreamBytes,
    yieldEveryBytes: budgetRules.yieldEveryBytes,
    ...pressureRules,
  };
  const {
    ratio = 0.2,
    waitingBytes,
    maxStreamBytes,
    yieldEveryBytes,
    ...monitor
  } = checkOptions(caller, options, rules);

  const bytes = Math.ceil(ratio * memoryLimit());
  const pressure = monitorPressure(caller, monitor);
  const budget = new MemoryBudget({
    bytes,
    pressure,
    waitingBytes,
    maxStreamBytes,
    yieldEveryBytes,
  });
  // A small process cannot spare the fixed allowance that other budgets have for bookkeeping.
  budget.pool.bookkeeping.resize(bytes);
  return budget;
}
