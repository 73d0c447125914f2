import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Slugger from 'github-slugger';
import { expect, it } from 'vitest';
import { PAGES, ROOT, tokensOf } from './pages.js';

function linksOf(page) {
  return tokensOf(page, 'link', 'image')
    .filter(({ href }) => !URL.canParse(href))
    .map(({ href }) => {
      const [path, anchor] = href.split('#');
      return { href, anchor, target: path ? join(dirname(page), path) : page };
    });
}

function anchorsOf(page) {
  const slugger = new Slugger();
  return tokensOf(page, 'heading').map(({ text }) => slugger.slug(text));
}

it.each(PAGES)('resolves every relative link and anchor of %s', (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken.map(({ href }) => href)).toEqual([]);
});

it('links to every page from the README', () => {
  const linked = linksOf('README.md').map(({ target }) => target);
  expect(PAGES.filter((page) => page !== 'README.md' && !linked.includes(page))).toEqual([]);
});
