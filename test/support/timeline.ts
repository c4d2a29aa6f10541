/**
 * Turns a timeline in absolute milliseconds into marbles, for times too long to draw:
 * `'a@250 b@300 |@300'` becomes `'250ms a 49ms (b|)'`. Marbles come back unchanged.
 *
 * `[ab]` stands for the batch `['a', 'b']`, which is added to `values` under a marble of its own.
 */
export function toMarbles(timeline, values = {}) {
  if (!timeline?.includes('@')) return timeline;

  const frames = new Map();
  for (const event of timeline.trim().split(/\s+/)) {
    const [what, frame] = event.split('@');
    const marbles = what.replace(/\[(.*?)\]/g, (_, items) => {
      const marble = String.fromCharCode(0x4e00 + Object.keys(values).length);
      values[marble] = [...items];
      return marble;
    });
    frames.set(Number(frame), (frames.get(Number(frame)) ?? '') + marbles);
  }

  let now = 0;
  let diagram = '';
  for (const [frame, marbles] of frames) {
    // A group takes a frame for each of its characters, so marbles cannot say all that this can.
    if (frame < now) throw new Error(`'${timeline}' is too tight for marbles at ${frame}`);
    const group = marbles.length > 1 ? `(${marbles})` : marbles;
    diagram += ` ${frame - now}ms ${group}`;
    now = frame + group.length;
  }
  return diagram;
}

/** A log whose entries of one frame are joined: `'ab@0 c@10'`. */
export function toTimeline(entries) {
  const frames = new Map();
  for (const [what, frame] of entries) frames.set(frame, (frames.get(frame) ?? '') + what);
  return [...frames].map(([frame, what]) => `${what}@${frame}`).join(' ');
}
