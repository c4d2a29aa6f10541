export { itemsPerStep, type ItemsPerStepOptions } from './itemsPerStep';
export { rebalanceSpans, type Partition, type RebalanceSpansOptions } from './rebalanceSpans';
export { roundRobin, type RoundRobinOptions } from './roundRobin';
export type { Span } from './spans';
