import bytes from 'bytes-iec';
import { createColors } from 'picocolors';

const live = Boolean(process.stdout.isTTY) && process.env.TERM !== 'dumb';
export const color = createColors(live && !process.env.NO_COLOR);

export const count = (value: number): string => Math.round(value).toLocaleString('en');
export const plural = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const size = (value: number): string =>
  bytes.format(value, { mode: 'binary', unitSeparator: ' ', decimalPlaces: 1 }) ?? '';
/** File names, bad lines and an endpoint's answers must not reach the terminal as commands. */
export const printable = (text: string): string => text.replace(/\p{Cc}+/gu, ' ');

const WRAP_OFF = '\x1b[?7l';
const WRAP_ON = '\x1b[?7h';
let frameHeight = 0;

/** Replaces the live lines at the foot of a terminal. Piped output never gets them. */
export function draw(lines: readonly string[]): void {
  if (!live || (frameHeight === 0 && lines.length === 0)) return;
  const up = frameHeight ? `\x1b[${frameHeight}A` : '';
  const frame = lines.map((line) => `\x1b[2K${line}\n`).join('');
  // With wrapping off a long line is cut, so the height is known.
  process.stdout.write(`\r${up}${WRAP_OFF}${frame}${WRAP_ON}\x1b[J`);
  frameHeight = lines.length;
}

export function print(...lines: string[]): void {
  draw([]);
  console.log(lines.join('\n'));
}

export function printProblem(place: string, problem: string): void {
  draw([]);
  const where = `${printable(place)}:`;
  console.error(`${process.stderr.isTTY ? color.red(where) : where} ${printable(problem)}`);
}
