import { existsSync, readFileSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

const STATUS = '/proc/self/status';

/** On Linux `maxRSS` starts from the size of the parent process, which here is the test's. */
const peakKiB = () =>
  existsSync(STATUS)
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync(STATUS, 'utf8'))[1])
    : process.resourceUsage().maxRSS;

if (isMainThread) {
  process.on('exit', () => console.log(`peak RSS ${Math.round((peakKiB() * 1024) / 1e6)} MB`));
}
