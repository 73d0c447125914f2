import { join } from 'node:path';
import { expect, it } from 'vitest';
import { generateSections, SOURCE } from './generated.js';
import { ROOT, read } from './pages.js';

const all = (text, pattern) => [...new Set(Array.from(text.matchAll(pattern), ([, found]) => found))].sort();

/** The names in code type that open the items of a section's lists. */
function namesUnder(heading) {
  const [section] = read('docs/reference.md').split(`\n${heading}\n`)[1].split('\n## ');
  return all(all(section, /^- ([^:]+):/gm).join(), /`(\w+)`/g);
}

it('is as the code would write it; `npm run docs` brings it up to date', async () => {
  let page = read('docs/reference.md');
  for (const [name, text] of Object.entries(await generateSections())) {
    const [open, close] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
    expect(page).toContain(open);
    page = `${page.split(open)[0]}${open}\n\n${text}\n\n${close}${page.split(close)[1]}`;
  }
  await expect(page).toMatchFileSnapshot(join(ROOT, 'docs/reference.md'));
});

it('names exactly the environment variables that the source reads', () => {
  const lists = all(SOURCE, /(?:Variables: |defaults = |fromEnvironment\()(\[.*?\])/g).join();
  const variables = new Set([
    ...all(SOURCE, /process\.env\.([A-Z_]+)/g),
    ...all(SOURCE, /\benv\('([A-Z_]+)'\)/g).map((name) => `CUECARD_${name}`),
    ...all(lists, /'([A-Z_]+)'/g),
  ]);
  expect(namesUnder('## Environment variables')).toEqual([...variables].sort());
});

it('names every error code of the source, and no other', () => {
  const notFound = all(SOURCE, /NotFoundError\(\s*'(\w+)'/g).map((kind) => `${kind}_not_found`);
  const given = all(
    SOURCE,
    /(?:(?<!addIssue\(\{ )\bcode: |[({,] ?code = |(?:Graph|Access)Error\(\s*|\b(?:final|passing)\()'([a-z_]+)'/g,
  );
  const ofRequests = all(SOURCE, /new RequestError\([^;]*?, '([a-z_]+)'\);/g);
  const listed = namesUnder('## Errors');
  expect([...notFound, ...given, ...ofRequests].filter((code) => !listed.includes(code))).toEqual([]);
  expect(listed.filter((code) => !notFound.includes(code) && !SOURCE.includes(`'${code}'`))).toEqual([]);
});
