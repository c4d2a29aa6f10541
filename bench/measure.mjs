/**
 * Runs one contender and prints its figures as JSON. `run.mjs --list` shows the arguments of each.
 *
 *   node bench/measure.mjs push batchMap size=100 write=promise
 *   MEASURE_MS=5000 node --cpu-prof bench/measure.mjs push bufferByBytes size=100
 */
const [work, name, ...pairs] = process.argv.slice(2);
const settings = Object.fromEntries(
  pairs.map((pair) => pair.split('=')).map(([key, value = true]) => [key, parse(value)]),
);

function parse(value) {
  return /^\d+$/.test(value) ? Number(value) : value;
}

// `against.mjs` has put a copy of the contenders beside that commit's build.
const folder = settings.commit ? `../reports/builds/${settings.commit}/bench/work` : './work';
const { contenders } = await import(`${folder}/${work}.mjs`);
if (!Object.hasOwn(contenders, name)) {
  throw new Error(`${work} has no contender ${name}, only ${Object.keys(contenders).join(', ')}`);
}

if (settings.warmed) await import(`${folder}/other-operators.mjs`);
const figures = await contenders[name](settings);
if (process.send) process.send(figures);
else console.log(JSON.stringify(figures));
