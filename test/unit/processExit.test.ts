import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

/** Runs `script` in a process of its own, with a source that never ends piped through `operator`. */
function run(operator, script) {
  const program = `
    const { Subject, of } = require('rxjs');
    const { batchMap, bufferTimeOrSize } = require('./src');
    const [source, flushOn] = [new Subject(), new Subject()];
    source.pipe(${operator}).subscribe((items) => console.log(items.join('')));
    source.next('a');
    ${script}`;
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ['--require', 'tsx/cjs', '--eval', program],
    { cwd: join(__dirname, '../..'), encoding: 'utf8', timeout: 60_000 },
  );
  return { status, stdout, stderr };
}

describe.each([
  ['a buffer', (maxAgeMs) => `bufferTimeOrSize({ flushOn, maxAgeMs: ${maxAgeMs} })`],
  [
    'a delivery',
    (maxAgeMs) =>
      `batchMap((items) => of(items), { flushOn, maxAgeMs: ${maxAgeMs}, timeoutMs: 1e9, whenOverloaded: 'drop' })`,
  ],
])('%s', (_, operator) => {
  const wrote = { status: 0, stdout: 'a\n', stderr: '' };

  it('lets the process exit once it is flushed', () => {
    expect(run(operator(1e9), 'setTimeout(() => flushOn.next(), 5)')).toEqual(wrote);
  });

  it('keeps the process alive while its timer guards unsent items', () => {
    expect(run(operator(100), '')).toEqual(wrote);
  });
});
