import { stat } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { BatchMetrics, type Drop } from 'rxjs-batching';
import { HttpError } from 'rxjs-batching/http';
import { tooLong } from './lines';
import { readRows, type Row } from './rows';
import { minus, NOTHING, plus, tallyOf } from './tally';

export interface Input {
  /** As the user wrote it. */
  readonly name: string;
  readonly path: string;
}

/** One file's books: how far it has got, and which of its lines did not arrive. */
export class Shipment {
  readonly metrics = new BatchMetrics();
  sizeBytes = 0;
  readBytes = 0;
  badLines = 0;
  /** In the end every row up to this line is delivered or reported, and none after it was sent. */
  lastLineSent = 0;
  /** Rows read and not dropped, which the endpoint must have. */
  expected = NOTHING;
  /** Rows whose request got no answer, which it may have. */
  unconfirmed = NOTHING;
  state: 'reading' | 'read' | 'failed' = 'reading';
  private reportedError: unknown;

  constructor(
    readonly input: Input,
    private readonly maxBytes: number,
    private readonly onProblem: (place: string, problem: string) => void,
  ) {}

  /** Whether the file went to its end, whatever lines were reported on the way. */
  get finished(): boolean {
    const { heldItems, droppedBy } = this.metrics.snapshot();
    return this.state === 'read' && !heldItems && !droppedBy.cancelled && !droppedBy.unconfirmed;
  }

  async *rows(): AsyncGenerator<Row> {
    this.sizeBytes = (await stat(this.input.path)).size;
    for await (const row of readRows(this.input.path, {
      maxBytes: this.maxBytes,
      onBytes: (count) => (this.readBytes += count),
      onBadLine: (line, problem) => {
        this.badLines++;
        this.report(problem, String(line));
      },
    })) {
      this.expected = plus(this.expected, tallyOf(row.text));
      yield row;
    }
    this.state = 'read';
  }

  sending(rows: readonly Row[]): void {
    this.lastLineSent = Math.max(this.lastLineSent, rows.at(-1)?.line ?? 0);
  }

  dropped({ items, reason, error }: Drop<Row>): void {
    const tally = items.map((row) => tallyOf(row.text)).reduce(plus, NOTHING);
    this.expected = minus(this.expected, tally);
    if (reason === 'cancelled') return;
    if (reason === 'oversize') {
      for (const row of items) this.report(tooLong(row.bytes, this.maxBytes), String(row.line));
      return;
    }
    this.reportedError = error;
    if (reason === 'unconfirmed') {
      this.unconfirmed = plus(this.unconfirmed, tally);
      this.report('sent, but the endpoint did not answer', lineRanges(items));
    } else {
      this.report(error === undefined ? 'not delivered' : explain(error), lineRanges(items));
    }
  }

  failed(error: unknown): void {
    this.state = 'failed';
    if (error !== this.reportedError) this.report(explain(error));
  }

  private report(problem: string, lines?: string): void {
    this.onProblem(lines ? `${this.input.name}:${lines}` : this.input.name, problem);
  }
}

/** A file that cannot be read counts as empty here, and is reported when its turn comes. */
export async function totalBytes(inputs: readonly Input[]): Promise<number> {
  const files = await Promise.all(inputs.map(({ path }) => stat(path).catch(() => undefined)));
  return files.reduce((sum, file) => sum + (file?.size ?? 0), 0);
}

/** As `3-7,9`. */
export function lineRanges(rows: readonly Pick<Row, 'line'>[]): string {
  const ranges: [number, number][] = [];
  for (const { line } of rows) {
    const last = ranges.at(-1);
    if (last?.[1] === line - 1) last[1] = line;
    else ranges.push([line, line]);
  }
  return ranges.map(([from, to]) => (from === to ? from : `${from}-${to}`)).join(',');
}

/** An answer with the start of its body; a system error without the call and the absolute path. */
export function explain(error: unknown): string {
  const { errno, message, cause } = error as NodeJS.ErrnoException;
  const answer = cause ?? error;
  if (answer instanceof HttpError)
    return [answer.message, answer.body.trim().slice(0, 200)].filter(Boolean).join(': ');
  return (errno === undefined ? undefined : getSystemErrorMap().get(errno)?.[1]) ?? message;
}
