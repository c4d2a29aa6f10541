/** What it takes to put measured results into a page. */
import { readFileSync, writeFileSync } from 'node:fs';
import * as prettier from 'prettier';
import * as vega from 'vega';
import { compile } from 'vega-lite';

export async function write(filepath, text) {
  const style = await prettier.resolveConfig(filepath);
  writeFileSync(filepath, await prettier.format(text, { ...style, filepath }));
}

/** A page's text, with each of `blocks` between its `<!-- name -->` and `<!-- /name -->`. */
export function withBlocks(page, blocks) {
  let text = readFileSync(page, 'utf8');
  for (const [name, block] of Object.entries(blocks)) {
    const [open, close] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
    const [start, end] = [text.indexOf(open), text.indexOf(close)];
    if (start < 0 || end < start) throw new Error(`${page} lacks ${open} … ${close}`);
    text = `${text.slice(0, start)}${open}\n\n${block}\n\n${text.slice(end)}`;
  }
  return text;
}

/** The SVG of a Vega-Lite specification. */
export function toSvg(specification) {
  return new vega.View(vega.parse(compile(specification).spec), { renderer: 'none' }).toSVG();
}
