import { parseArgs } from 'node:util';
import { finalize } from 'rxjs';
import { BatchMetrics } from 'rxjs-batching';
import { demo } from './demo.mjs';
import { readLines } from './input.mjs';
import { ship } from './ship.mjs';

const USAGE = `Usage: program | node main.mjs --url URL [--folder ./outbox]
With no arguments, it shows an outage, a kill -9 and a restart.`;

function readOptions() {
  try {
    const options = { url: { type: 'string' }, folder: { type: 'string', default: 'outbox' } };
    const { values } = parseArgs({ options });
    if (!/^https?:\/\//i.test(values.url) || !URL.canParse(values.url)) {
      throw new Error('--url takes an address that begins with http:// or https://');
    }
    if (!values.folder) throw new Error('--folder takes a path');
    return values;
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

function tellOutage(error) {
  while (error.cause instanceof Error) error = error.cause;
  console.error(`Retrying after: ${error.message || error.code}`);
}

function shipStandardInput(options) {
  const input = readLines(process.stdin);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, input.close);
  const metrics = new BatchMetrics();
  const reports = {
    metrics,
    onStored(events) {
      input.onTaken(events);
      process.send?.(events.length); // The demo, as the parent process, picks its moment by this.
    },
    onDrop: ({ items }) => input.onTaken(items),
    retry: { onRetry: ({ attempt, error }) => attempt === 1 && tellOutage(error) },
  };

  function finish() {
    const { submitted, processed, dropped, kept } = metrics.snapshot();
    console.error(
      `Lines: ${submitted} in all, ${processed} sent, ${kept} kept, ${dropped} dropped`,
    );
    if (dropped || kept) process.exitCode = 1;
    process.stdin.destroy();
  }

  ship(input.lines$, options, reports)
    .pipe(finalize(finish))
    .subscribe({
      error(error) {
        console.error(error.message);
        process.exitCode = 1;
      },
    });
}

if (process.argv.length > 2) shipStandardInput(readOptions());
else await demo();
