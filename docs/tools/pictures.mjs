// Plays each scene in virtual time, and turns what happened into an SVG.
import { inspect } from 'node:util';
import { createDiagramSpecification, createOperatorSpecification } from '@swirly/parser';
import { renderMarbleDiagram } from '@swirly/renderer-node';
import { lightStyles } from '@swirly/theme-default-light';
import { map, timer } from 'rxjs';
import { TestScheduler } from 'rxjs/testing';
import { scenes } from './scenes.mjs';

const FRAMES = 17;

const marbles = {
  item: { fill_color: '#dbeafe' },
  input: { fill_color: '#ede9fe' },
  write: { fill_color: '#fef3c7' },
  drop: { fill_color: '#fecaca' },
  result: { fill_color: '#bbf7d0' },
  time: { fill_color: 'white', stroke_color: 'white', value_color: '#666' },
};

const styles = {
  ...lightStyles,
  canvas_padding: 16,
  completion_height: 54,
  event_value_font_size: 16,
  frame_width: 44,
  operator_height: 40,
  operator_title_font_size: 17,
  stacking_height: 42,
  stream_spacing: 8,
  stream_title_font_size: 16,
  stream_title_width: 120,
};

const fourBytes = Object.fromEntries([...'abcdefg'].map((letter) => [letter, letter.repeat(4)]));

const label = (value) =>
  Array.isArray(value) ? value.map(label).join('') : typeof value === 'string' ? value[0] : value;

/** Returns the picture's rows, in the order in which the scene asked for them. */
function play(scene) {
  const content = [];
  const scheduler = new TestScheduler(() => {});

  function observer(title, kind) {
    const messages = [];
    content.push({ kind: 'S', title, frame: 0, duration: FRAMES, messages });
    const note = (notification, frame = scheduler.now()) =>
      messages.push({ frame, notification, styles: marbles[kind] });
    return {
      next: (value, frame) => note({ kind: 'N', value: `${label(value)}` }, frame),
      error: () => note({ kind: 'E' }),
      complete: () => note({ kind: 'C' }),
    };
  }

  scheduler.run(({ cold }) => {
    const row = (title, kind) => observer(title, kind).next;
    const input = (title, timeline, values, kind = 'input') => {
      const input$ = cold(timeline, values);
      input$.subscribe(observer(title, kind));
      return input$;
    };
    const ticks = row('ms', 'time');
    for (let frame = 0; frame < FRAMES; frame++) ticks(frame, frame);

    const result$ = scene({
      row,
      input,
      source: (timeline) => input('source', timeline, fourBytes, 'item'),
      writer(takesMs) {
        const starts = row('write starts', 'write');
        return (items) => {
          starts(items);
          return timer(takesMs).pipe(map(() => items));
        };
      },
      show(name, ...args) {
        const print = (arg) => (typeof arg === 'string' ? arg : inspect(arg, { breakLength: 200 }));
        const value = `${name}(${args.map(print).join(', ')})`;
        content.push(createOperatorSpecification([{ type: 'text', value }]));
        return args;
      },
    });
    result$.subscribe(observer('result', 'result'));
  });
  return content;
}

export const pictures = Object.entries(scenes).map(([name, scene]) => ({
  name,
  file: new URL(`../images/${name}.svg`, import.meta.url),
  svg: `${renderMarbleDiagram(createDiagramSpecification(play(scene), {}), { styles }).xml}\n`,
}));
