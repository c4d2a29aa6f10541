import type { Attributes, Meter } from '@opentelemetry/api';
import type { Subscription } from 'rxjs';

/** For each meter, kind of source and set of attributes: the sources on show, by their number. */
const sourcesByMeter = new WeakMap<Meter, Map<string, (object | undefined)[]>>();

/**
 * The attributes under which a source is shown while `exporting` lasts. Of two values for one
 * series the SDK keeps the last, so a further source with the same attributes gets a number.
 */
export function ownAttributes(
  meter: Meter,
  kind: string,
  source: object,
  attributes: Attributes,
  exporting: Subscription,
): Attributes {
  const sourcesByKey = sourcesByMeter.get(meter) ?? new Map<string, (object | undefined)[]>();
  sourcesByMeter.set(meter, sourcesByKey);
  const key = kind + JSON.stringify(attributes, Object.keys(attributes).sort());
  const sources = sourcesByKey.get(key) ?? [];
  sourcesByKey.set(key, sources);

  if (!sources.includes(source)) {
    // Numbers are used again, or short-lived stages would make series without end.
    const free = [...sources, undefined].indexOf(undefined);
    sources[free] = source;
    exporting.add(() => {
      sources[free] = undefined;
      if (!sources.some(Boolean)) sourcesByKey.delete(key);
    });
  }
  const number = sources.indexOf(source) + 1;
  return number === 1 ? attributes : { ...attributes, 'rxjs_batching.source': number };
}
