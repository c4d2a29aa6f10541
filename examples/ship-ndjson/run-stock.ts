import { fork } from 'node:child_process';
import { join } from 'node:path';
import { entry, type Verdict } from './ledger';
import type { Target } from './post';
import { count, draw, plural, printProblem, size } from './screen';
import type { Input } from './shipment';

export interface StockJob {
  readonly inputs: readonly Input[];
  readonly target: Target;
  readonly maxBytes: number;
  readonly maxRows: number;
}

export interface StockNews {
  read: number;
  delivered: number;
  heapBytes: number;
  problem?: [place: string, problem: string] | undefined;
}

/** Runs `stock.ts` under this process's heap cap, and says how it ended. */
export async function runStock(job: StockJob, stop: AbortSignal) {
  const child = fork(join(__dirname, 'stock.ts'), [JSON.stringify(job)], {
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  stop.addEventListener('abort', () => child.kill());
  if (stop.aborted) child.kill();

  let last: StockNews = { read: 0, delivered: 0, heapBytes: 0 };
  let problems = 0;
  let stderr = '';
  const rows = () => entry('rows', `${count(last.read)} read, ${count(last.delivered)} delivered`);
  child.stderr?.on('data', (chunk) => (stderr += chunk));
  child.on('message', (news: StockNews) => {
    last = news;
    if (news.problem) {
      problems++;
      printProblem(...news.problem);
    }
    draw([rows(), entry('heap', size(news.heapBytes))]);
  });
  const ending = await new Promise<string | number | null>((resolve, reject) => {
    child.once('error', reject).once('close', (code, signal) => resolve(signal ?? code));
  });

  const verdict = (ok: boolean, how: string): Verdict => ({ ok, text: `Stock RxJS ${how}` });
  const verdicts = [
    stderr.includes('heap out of memory')
      ? verdict(false, 'crashed: JavaScript heap out of memory.')
      : ending !== 0
        ? verdict(false, `was ended early (${ending}). ${stderr}`.trim())
        : problems > 0
          ? verdict(false, `finished with ${plural(problems, 'problem')}.`)
          : verdict(true, 'finished: this job fits in the heap and in the endpoint’s limits.'),
  ];
  return { lines: [rows() + (ending === 0 ? '' : ' when last heard from')], verdicts };
}
