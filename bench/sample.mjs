/**
 * Measures contenders side by side. A shared machine's speed can halve for seconds on end, so those
 * that are compared live at the same time and take short turns: a slow spell then hits them alike.
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { isClose, summarize } from './ratios.mjs';

const EXTRA_ROUNDS = 4;
const MAX_TURNS = 20;
/** For each contender. Work with long passes gets fewer turns. */
const MAX_MS = 700;

export const commandsOf = (rows) => [
  ...new Set(rows.flatMap(({ ours, theirs }) => [ours.command, theirs.command])),
];

/** Splits rows into groups that have no contender in common. */
function groupsOf(rows) {
  let groups = [];
  for (const row of rows) {
    const own = commandsOf([row]);
    const linked = groups.filter((group) => commandsOf(group).some((one) => own.includes(one)));
    groups = [...groups.filter((group) => !linked.includes(group)), [...linked.flat(), row]];
  }
  return groups;
}

/** Resolves when the process has warmed up, or has given the only figures that it has. */
async function start(command) {
  const child = fork(new URL('measure.mjs', import.meta.url), command.split(' '));
  const exited = once(child, 'exit');
  const died = exited.then(([code]) => {
    throw Object.assign(new Error(`${command}: exit code ${code}`), { command });
  });
  const reply = async () => (await Promise.race([once(child, 'message'), died]))[0];
  const first = await reply();
  const takesTurns = first === 'ready';
  return {
    takesTurns,
    turns: takesTurns ? [] : [first],
    async takeTurn() {
      child.send('go');
      this.turns.push(await reply());
    },
    stop: () => (child.kill(), exited),
  };
}

/** One run: a new process for each command. Returns the figures of each one's turns. */
async function run(commands) {
  const contenders = new Map();
  try {
    for (const command of commands) contenders.set(command, await start(command));
    const playing = [...contenders.values()].filter(({ takesTurns }) => takesTurns);
    const end = performance.now() + MAX_MS * playing.length;
    for (let turn = 0; turn < MAX_TURNS && performance.now() < end; turn++) {
      for (const contender of playing) await contender.takeTurn();
      playing.reverse();
    }
  } finally {
    await Promise.all([...contenders.values()].map(({ stop }) => stop()));
  }
  return new Map([...contenders].map(([command, { turns }]) => [command, turns]));
}

/** One round of rows that share contenders. For each row, the `[ours, theirs]` of each turn. */
async function playRound(group, number) {
  const commands = commandsOf(group);
  const runs = [];
  while (runs.length < (group[0].runs ?? 1)) {
    runs.push(await run((number + runs.length) % 2 ? commands : commands.toReversed()));
  }
  const figuresOf = ({ command, figure }) =>
    runs.flatMap((turns) => turns.get(command)).map((turn) => turn[figure]);
  return group.map((row) => {
    const theirs = figuresOf(row.theirs);
    return figuresOf(row.ours).map((ours, turn) => [ours, theirs[turn]]);
  });
}

/** Gives each row's figures after `rounds` rounds, or a few more while it is close to its target. */
export async function sample(rows, rounds) {
  const samples = new Map(rows.map((row) => [row, []]));
  const figuresOf = (row) => summarize(row, samples.get(row));
  let open = rows;
  for (let number = 1; open.length && number <= rounds + EXTRA_ROUNDS; number++) {
    console.error(`Round ${number}: ${open.length} rows`);
    for (const group of groupsOf(open)) {
      const turns = await playRound(group, number);
      group.forEach((row, at) => samples.get(row).push(turns[at]));
    }
    open = open.filter((row) => !row.once && (number < rounds || isClose(row, figuresOf(row))));
  }
  return new Map(rows.map((row) => [row, figuresOf(row)]));
}
