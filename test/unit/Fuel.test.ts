import { Fuel } from '../../src/budget/Fuel';

/** A scheduler that keeps each turn for the test to run. */
function byHand() {
  const turns = [];
  const schedule = (run) => turns[turns.push({ run, unsubscribe: jest.fn() }) - 1];
  return { turns, schedule };
}

const pullerOn = (turnScheduler) => ({
  turnScheduler,
  wake: jest.fn(),
  onSchedulerError: jest.fn(),
});

function stalled(...schedulers) {
  const fuel = new Fuel(1000);
  const pullers = schedulers.map(pullerOn);
  for (const puller of pullers) fuel.stall(puller);
  return { fuel, pullers };
}

it('cancels the one turn of its pullers when the last of them has left', () => {
  const scheduler = byHand();
  const { fuel, pullers } = stalled(scheduler, scheduler);
  const cancellations = () => scheduler.turns.map((turn) => turn.unsubscribe.mock.calls.length);
  fuel.leave(pullers[0]);
  expect(cancellations()).toEqual([0]);
  fuel.leave(pullers[1]);
  expect(cancellations()).toEqual([1]);
});
