import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/**
 * Starts a program and gathers its `output`. `ended` gives its exit code, or the signal that
 * killed it. Nothing started here outlives the test file, or runs for over five minutes.
 */
export function start(program, args, options) {
  const child = spawn(program, args, { timeout: 300_000, killSignal: 'SIGKILL', ...options });
  running.add(child);
  const started = {
    pid: child.pid,
    input: child.stdin,
    output: '',
    ended: once(child, 'close').then(([code, signal]) => (running.delete(child), code ?? signal)),
    signal: (name) => child.kill(name),
    stop: (name) => (child.kill(name), started.ended),
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => (started.output += text));
  }
  return started;
}

/** Runs a script under a capped heap until test `t` ends. It prints its peak memory as it exits. */
export function startNode(t, heapMb, script, args, nodeFlags = []) {
  const reporter = new URL('./report-peak.mjs', import.meta.url).href;
  const flags = [`--max-old-space-size=${heapMb}`, '--import', reporter, ...nodeFlags];
  const started = start(process.execPath, [...flags, script, ...args]);
  t.after(() => started.stop('SIGKILL'));
  return started;
}

export const peakMb = ({ output }) => Number(/peak RSS (\d+) MB/.exec(output)[1]);

/** Polls until `condition` gives something truthy, and returns that. A long wait polls less often. */
export async function until(what, condition) {
  const startedAt = Date.now();
  for (let waited = 0; waited < 120_000; waited = Date.now() - startedAt) {
    const result = await condition();
    if (result) return result;
    await pause(Math.min(20 + waited / 50, 200));
  }
  throw new Error(`Gave up waiting until ${what}`);
}

/** Waits for a program to print `text`, and fails with its output if it ends first. */
export function untilPrinted(started, text) {
  let isOver = false;
  started.ended.then(() => (isOver = true));
  return until(`"${text}" is printed`, () => {
    if (started.output.includes(text)) return true;
    if (isOver) throw new Error(`Ended without printing "${text}":\n${started.output}`);
    return false;
  });
}

/**
 * A port below those that the system deals out by itself, so that a test which runs beside this one
 * is not given it before its server starts, or while that is stopped.
 */
export async function freePort() {
  const port = randomInt(10_000, 32_768);
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if (error.code === 'EADDRINUSE') return freePort();
    throw error;
  }
  await once(server.close(), 'close');
  return port;
}
