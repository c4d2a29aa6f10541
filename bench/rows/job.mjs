import { race } from './row.mjs';

export const title = 'A whole job';
export const about = `Rows of eleven fields come from an async generator, and are posted as JSON with \`fetch\` to a loopback
server in another process, one request at a time. \`batchMapFrom\` has \`httpWrite\` and default options,
so it measures each row. The others count out batches of the same size, and neither retry nor limit
bytes or age; \`mergeMap\` does not slow its source either. The figure is the client's CPU time.`;

export const rows = race('job', 'batchMapFrom', 'rows to JSON to HTTP', '', {
  bufferCountMergeMap: 0.9,
  loop: null,
}).map((row) => ({ ...row, runs: 3 }));

export const panels = { 'Posting JSON rows, with default options': /./ };
