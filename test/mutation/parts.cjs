/** Which of `src` is mutated: `MUTATE` names folders of it, or parts of the engine. */
const ENGINE_PARTS = {
  'engine-1': '{core,batching,budget}/*',
  'engine-2': 'delivery/{Sender,Request}',
  'engine-3': 'delivery/!(Sender|Request)',
  'engine-4': '{intake,queue}/*',
};

const names = (process.env.MUTATE ?? '**').split(',');

exports.globs = names.map((name) => `src/${ENGINE_PARTS[name] ?? `${name}/*`}.ts`);
exports.isEngineOnly = names.every((name) => Object.hasOwn(ENGINE_PARTS, name));
