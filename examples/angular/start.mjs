import { serve } from './server.mjs';

const port = process.env.PORT || '4200';
try {
  const { url } = await serve({ port: Number(port) });
  console.log(`Open ${url} for the live page, or ${url}jobs for the jobs. Ctrl-C stops.`);
} catch (error) {
  const cause = error.code === 'EADDRINUSE' ? 'it is taken' : error.message;
  console.error(`Cannot listen on port ${port}: ${cause}`);
  console.error('Set PORT to another, or to 0 for any free one: PORT=0 npm start');
  process.exitCode = 1;
}
