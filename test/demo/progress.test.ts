import { stripVTControlCharacters } from 'node:util';
import { timer } from 'rxjs';
import { batchMapFrom, MemoryBudget } from 'rxjs-batching';
import { showProgress } from '../../examples/ship-ndjson/progress';
import { draw } from '../../examples/ship-ndjson/screen';
import { Shipment } from '../../examples/ship-ndjson/shipment';

jest.mock('../../examples/ship-ndjson/screen', () => ({
  ...jest.requireActual('../../examples/ship-ndjson/screen'),
  draw: jest.fn(),
}));
beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const shipment = (name) => new Shipment({ name, path: name }, 100, () => {});
const lastFrame = () => jest.mocked(draw).mock.lastCall[0].map(stripVTControlCharacters);

test('the live view shows each file, the held bytes against the budget and rows a second', async () => {
  const budget = new MemoryBudget({ bytes: 4096 });
  const [busy, idle] = ['busy', 'idle'].map(shipment);
  const job = batchMapFrom(Array(50).fill('x'.repeat(64)), () => timer(230), {
    budget,
    maxItems: 10,
    metrics: busy.metrics,
    onDrop() {},
  }).subscribe();
  job.add(showProgress([busy, idle], budget));
  await jest.advanceTimersByTimeAsync(1000);
  expect(lastFrame()).toEqual([
    expect.stringMatching(/busy .* 40 rows/),
    expect.stringMatching(/idle .* 0 rows/),
    '',
    expect.stringMatching(/held {2}━{3}─{21} +640 B of 4 KiB$/),
    expect.stringMatching(/ 40 rows\/s/),
  ]);
  job.unsubscribe();
});

test('more files than the terminal has lines are summed up in one', () => {
  const files = Array.from({ length: 1000 }, (_, at) => shipment(`${at}`));
  const progress = showProgress(files, new MemoryBudget());
  jest.advanceTimersByTime(100);
  progress.unsubscribe();
  const frame = lastFrame();
  expect(frame.length).toBeLessThan(process.stdout.rows || 24);
  expect(frame.at(-3)).toBe(`  and ${1000 - (frame.length - 3)} more files`);
});
