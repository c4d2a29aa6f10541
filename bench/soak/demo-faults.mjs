/** The demo against an endpoint that throttles, hangs and accepts parts of batches. */
import { spawnSync } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { note, target } from './figures.mjs';

const { status, stdout } = spawnSync('npm run --silent demo -- --faults', {
  cwd: new URL('../..', import.meta.url),
  shell: true,
  encoding: 'utf8',
  stdio: ['ignore', 'pipe', 'inherit'],
  timeout: 110_000,
});
const output = stripVTControlCharacters(stdout);

/** Checks the line of the demo's ledger that `pattern` finds. */
function expectLine(pattern) {
  const [line] = pattern.exec(output) ?? [];
  target(line !== undefined, line ?? `no line matches ${pattern}`);
}

expectLine(/[1-9]\d* throttled, [1-9]\d* accepted in part, [1-9]\d* hung/);
expectLine(/([1-9][\d,]*) read = \1 delivered \+ 0 dropped/);
expectLine(/The endpoint has .* none lost, none duplicated/);
target(status === 0, `exit code ${status}`);
note(process.exitCode ? output : /took\s+(.*)/.exec(output)?.[1]);
