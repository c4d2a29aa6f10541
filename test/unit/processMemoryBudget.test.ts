import { MemoryBudget } from '../../src';
import { memoryLimit, processMemoryBudget } from '../../src/node';

describe('processMemoryBudget', () => {
  it('is a budget of a fifth of the limit', () => {
    const budget = processMemoryBudget();
    expect(budget).toBeInstanceOf(MemoryBudget);
    expect(budget.snapshot().bytes).toBe(Math.ceil(memoryLimit() * 0.2));
  });

  it('takes a ratio and the options of a budget', () => {
    expect(processMemoryBudget({ ratio: 0.5, maxStreamBytes: 1000 }).snapshot()).toMatchObject({
      bytes: Math.ceil(memoryLimit() / 2),
      streamBytes: 1000,
    });
  });

  it.each([
    [{ ratio: 20 }, 'ratio must be a number over 0 and at most 1; got 20'],
    [{ maxStreamBytes: 0 }, 'maxStreamBytes must be a number over 0; got 0'],
    [{ activateAt: 0.5 }, 'resumeAt must be at most activateAt (0.5); got 0.75'],
    [{ bytes: 1000 }, "unknown option 'bytes'"],
    [{ pressure: {} }, "unknown option 'pressure'"],
  ])('refuses %j under its own name', (options, message) => {
    expect(() => processMemoryBudget(options)).toThrow(`processMemoryBudget: ${message}`);
  });
});
