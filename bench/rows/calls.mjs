import { race } from './row.mjs';

export const title = 'An answer for each call';
export const about = `Calls come 1,000 at a time unless the row says otherwise, and each is timed to its own result, which is checked. The write returns
a resolved promise of its items. DataLoader's cache is off. p-queue does not batch: it makes a write
for each call, 100 at a time. DataLoader gives a promise, where \`submit\` gives an Observable that can be
withdrawn, counts against a budget and is answered in its caller's async context.`;

export const rows = [
  ...race('calls', 'submit', 100, 'size=100', {
    deferredLoader: null,
    loader: null,
    pQueue: null,
  }),
  ...race('calls', 'batchLoader', '100 a turn', 'size=100 turn=100', { deferredLoader: 0.8 }),
];

export const panels = { 'Answering each call': /^BatchQueue/ };
