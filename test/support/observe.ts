/** Subscribes, and keeps what comes. `ending` becomes `'complete'` or `{ error }`. */
export function observe(observable, onValue = () => {}) {
  const seen = { values: [], ending: undefined, leave: () => subscription.unsubscribe() };
  const subscription = observable.subscribe({
    next(value) {
      seen.values.push(value);
      onValue(value);
    },
    error: (error) => (seen.ending = { error }),
    complete: () => (seen.ending = 'complete'),
  });
  return seen;
}

/** Options that keep drops, as `'ab cancelled'`, and print no warning. */
export function logDrops() {
  const drops = [];
  const onDrop = ({ items, reason }) => drops.push(`${items.join('')} ${reason}`);
  return { drops, logging: { onDrop, onWarning() {} } };
}

/** A callback that throws `error`. */
export const throwing = (error) => () => {
  throw error;
};

/** Expects `action` to throw an error of exactly this class and message. */
export function expectRefusal(action, Kind, message) {
  expect(action).toThrow(Kind);
  expect(action).toThrow(new Kind(message));
}
