import { race } from './row.mjs';

export const title = 'The outbox';
export const about = `Rows of about 200 B are serialized, stored with a real sync, delivered and deleted, one group of the
size given at a time. SQLite is in WAL mode with \`synchronous = FULL\`; it and IndexedDB take a
transaction a group for each step. The rows for \`fileStore\` are CPU time, and that in Chromium is
elapsed time. Both sides warm up for 4 s, except in the row of a young process, which shows what
the first thousand or so commits cost while V8 compiles their code.`;

export const rows = [
  ...[1, 10, 1000].flatMap((size) =>
    race('outbox', 'durableBatchMap', `${size}, fileStore`, `size=${size}`, { sqlite: 0.5 }),
  ),
  ...race('outbox', 'durableBatchMap', '1, fileStore, a young process', 'size=1 cold=1', {
    sqlite: null,
  }),
  ...race('outbox-browser', 'durableBatchMap', '100, in Chromium', 'size=100', { recordEach: 2 }),
];
