import { cost, side } from './row.mjs';

export const title = 'Starting an outbox on a backlog';
export const about = `The elapsed time to lock a folder, open it and close it; and the live heap and array buffers of a
whole process whose outbox has opened a full store of 64 MiB, with events of about 27 B, and begun to send.`;

const [large, small] = [5e5, 5e4].map((count) => side(`outbox start count=${count}`, 'passMs'));
const [memory, limit] = ['bytes', 'limitBytes'].map((figure) => side('outbox full', figure));

export const rows = [
  cost('500,000 rows', large, 'a tenth as many', small, { max: 15 }),
  cost('Memory on a full store', memory, '32 MiB', limit, { max: 1, once: true }),
];
