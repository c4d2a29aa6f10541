import fc from 'fast-check';

/** Numbers from 0 up to 1, the same on every run. */
export function seeded(seed) {
  const steps = 2 ** 20;
  const drawn = fc.sample(fc.noBias(fc.nat({ max: steps - 1 })), { seed, numRuns: 10_007 });
  let at = 0;
  return () => drawn[at++ % drawn.length] / steps;
}
