/**
 * What is compared with what, and the targets: a file in `rows/` for each section, which exports
 *
 * - `title` and `about`, for the page of results;
 * - `rows`, made with `rows/row.mjs`;
 * - `panels`, if any: parts of the chart, as `'title': /the works that it shows/`.
 */
const names = [
  'job',
  'bundles',
  'default-sizeOf',
  'buffers',
  'delivery',
  'pull',
  'checkpoint',
  'pipelines',
  'calls',
  'ingest',
  'sizes',
  'accuracy',
  'warmed',
  'options',
  'idle',
  'scaling',
  'keeping',
  'bulk',
  'outbox',
  'outbox-start',
];

async function load(name) {
  const section = { name, panels: {}, ...(await import(`./rows/${name}.mjs`)) };
  const idOf = ({ work, against }) => `${name} ${work} vs ${against}`;
  const rows = section.rows.map((row) => ({ ...row, section: name, id: idOf(row) }));
  return { ...section, rows };
}

export const sections = await Promise.all(names.map(load));
export const rows = sections.flatMap((section) => section.rows);
