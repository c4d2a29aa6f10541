// The folder in which a job keeps its position and its ids, in forms that a kill cannot falsify.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** A line that a kill cuts short is ended by the next one's start, and has no full stop. */
export const toLines = (ids) => ids.map((id) => `\n${id}.`).join('');
export const fromLines = (text) => Array.from(text.matchAll(/(\d+)\./g), ([, id]) => Number(id));

export const positionIn = (folder) => Number(readFileSync(join(folder, 'position'), 'utf8'));

export function* idsLeft(folder, total) {
  for (let id = positionIn(folder) + 1; id < total; id++) yield id;
}

export const checkpointIn = (folder) => ({
  positionOf: (id) => id,
  save(id) {
    writeFileSync(join(folder, 'position.new'), String(id));
    renameSync(join(folder, 'position.new'), join(folder, 'position'));
  },
});
