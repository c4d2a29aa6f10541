// An app that logs through the manual's pino transport, and ends.
import { client } from './clients.mjs';

const { sample, url, count, padding = 0, isAbrupt } = JSON.parse(process.argv[2]);
const pino = client('pino');
const log = pino(pino.transport({ target: sample, options: { url } }));
for (let id = 0; id < count; id++) log.info({ id }, `"日本"\u2028\n${'é'.repeat(padding)}`);
console.log('logged');
if (isAbrupt) process.exit(0);
