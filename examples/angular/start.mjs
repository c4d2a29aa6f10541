import { serve } from './server.mjs';

const { url } = await serve({
  port: Number(process.env.PORT ?? 4200),
  onBatch: (events, bytes) => console.log(`Got ${bytes} bytes:`, JSON.stringify(events)),
});
console.log(`Open ${url} and move the sliders. Their telemetry shows here. Ctrl-C stops.`);
