// These samples need servers, so test/integration runs them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { samples } from '../samples.mjs';

test('no sample of a pipeline has over 25 lines', () => {
  const pipelines = samples.filter(({ place }) => place.startsWith('docs/pipelines.md'));
  assert.notDeepEqual(pipelines, []);
  for (const { place, code } of pipelines) assert.ok(code.split('\n').length <= 25, place);
});
