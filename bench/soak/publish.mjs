import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const PAGE = new URL('results.md', import.meta.url);
const HEAD = `# Soak results

What each [scenario](README.md) printed. \`npm run soak -- --write\` writes this page.
`;

/** Rewrites the sections of these `results`, and keeps those of the other scenarios in `names`. */
export function publish(names, results, machine) {
  const [, ...stored] = existsSync(PAGE) ? readFileSync(PAGE, 'utf8').split(/\n(?=## )/) : [];
  const fresh = results.map(
    ({ name, output }) => `## ${name}\n\n\`\`\`text\n${machine}\n${output}\n\`\`\`\n`,
  );
  const sectionOf = (name) =>
    [...fresh, ...stored].find((section) => section.startsWith(`## ${name}\n`)) ?? [];
  writeFileSync(PAGE, [HEAD, ...names.flatMap(sectionOf)].join('\n'));
}
