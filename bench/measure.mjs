/**
 * Runs one contender and prints its figures as JSON. `run.mjs --list` shows the arguments of each.
 *
 *   node bench/measure.mjs push batchMap size=100 write=promise
 *   MEASURE_MS=5000 node --cpu-prof bench/measure.mjs push bufferByBytes size=100
 */
const [work, name, ...pairs] = process.argv.slice(2);
const { contenders } = await import(`./work/${work}.mjs`);
if (!Object.hasOwn(contenders, name)) {
  throw new Error(`${work} has no contender ${name}, only ${Object.keys(contenders).join(', ')}`);
}

const settings = Object.fromEntries(
  pairs.map((pair) => pair.split('=')).map(([key, value = true]) => [key, parse(value)]),
);

function parse(value) {
  return /^\d+$/.test(value) ? Number(value) : value;
}

if (settings.warmed) await import('./work/other-operators.mjs');
const figures = await contenders[name](settings);
if (process.send) process.send(figures);
else console.log(JSON.stringify(figures));
