// Holds the manual's tables of options to the doc comments that an editor shows on hover.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { declaredOptions, documentedOptions } from '../options.mjs';

/** A page, a heading on it, and the interfaces whose own members the table under it lists. */
const tables = [
  ['options', 'Every operator', 'OperatorOptions'],
  ['options', 'Batches', 'BatchOptions'],
  ['options', 'Delivery', 'DeliveryOptions', 'CollapseOptions'],
  ['options', 'Pushed items', 'WaitingOptions', 'PriorityOptions', 'WaitThenDropOptions'],
  ['options', 'Pulled items', 'BatchMapFromOptions', 'OrderOptions'],
  ['failure', 'Retries', 'RetryOptions'],
  ['checkpoints', 'Checkpoints', 'CheckpointOptions'],
  ['budgets', 'Sharing a budget', 'MemoryBudgetOptions'],
  ['limiters', 'RateLimiter', 'RateLimiterOptions'],
  ['limiters', 'AdaptiveLimiter', 'AdaptiveLimiterOptions'],
  ['node', '`memoryPressure(options?)`', 'MemoryPressureOptions'],
];

for (const [page, heading, ...types] of tables) {
  test(`${page}.md, under "${heading}", has the options and defaults of ${types.join(' and ')}`, () => {
    assert.deepEqual(documentedOptions(page, heading), declaredOptions(types));
  });
}
