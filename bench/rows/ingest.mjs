import { race } from './row.mjs';

export const title = 'An HTTP service on PostgreSQL';
export const about = `autocannon keeps 200 connections busy with a new row in each request, for 3 s after a warm-up of as
long. The service is \`examples/postgres-ingest\`. Its peer has the same server, and makes a prepared
INSERT for each request on a pool of ten. Commits are synced to disk, and all share one machine. The
figure is the elapsed time over the requests answered. These rows need PostgreSQL's programs.`;

export const rows = race('ingest', 'batchedService', '200 connections', 'connections=200', {
  singleService: 1.5,
});
