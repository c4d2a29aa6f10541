/**
 * Counts the library's function calls for one item, from its arrival until its batch of one has been
 * written or emitted, with default options. V8's coverage counts them, so inlining hides none.
 *
 *   node bench/count-calls.mjs [git ref] [--functions]
 */
import { Session } from 'node:inspector/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { firstValueFrom, Subject } from 'rxjs';
import { buildRef, buildWorkingTree } from '../etc/build-ref.mjs';

const options = { functions: { type: 'boolean' } };
const { values, positionals } = parseArgs({ allowPositionals: true, options });
const dist = pathToFileURL(positionals[0] ? buildRef(positionals[0]) : buildWorkingTree()).href;

const session = new Session();
session.connect();
await session.post('Profiler.enable');
await session.post('Profiler.startPreciseCoverage', { callCount: true });
const { batchMap, bufferTimeOrSize } = await import(`${dist}/index.mjs`);

/** The name of the function for each call since the last time. */
async function takeCalls() {
  const { result } = await session.post('Profiler.takePreciseCoverage');
  return result
    .filter(({ url }) => url.startsWith(dist))
    .flatMap(({ functions }) => functions)
    .flatMap(({ functionName, ranges }) => Array(ranges[0].count).fill(functionName || '(arrow)'));
}

for (const [name, operator] of Object.entries({
  batchMap: batchMap(async () => true, { whenOverloaded: 'drop' }),
  bufferTimeOrSize: bufferTimeOrSize(),
})) {
  const [source, results] = [new Subject(), new Subject()];
  source.pipe(operator).subscribe(results);
  const sendOne = async () => {
    await takeCalls();
    source.next(1);
    await firstValueFrom(results);
    await sleep(0);
    return takeCalls();
  };
  // The first item also pays for what is made once.
  await sendOne();
  const calls = await sendOne();
  source.complete();
  console.log(`${name}: ${calls.length} calls`);
  if (values.functions) console.log(calls.join(' '));
}
