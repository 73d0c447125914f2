import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked, type Token } from 'marked';

export const ROOT = join(import.meta.dirname, '../../..');
export const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

export const PAGES = ['.', 'docs'].flatMap((folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
);

export const MANUAL = PAGES.filter((page) => page.startsWith('docs/'));

/** A page's Markdown tokens of the given types, at any depth, in order. */
export function tokensOf(page: string, ...types: string[]) {
  const found: Token[] = [];
  marked.walkTokens(marked.lexer(read(page)), (token) => void (types.includes(token.type) && found.push(token)));
  return found;
}

/**
 * A page's fenced blocks. After its language, a fence may say `title=FILE`, the file that a reader saves it as, or
 * `no-run`, for commands that install, serve or need a key. Those are still parsed.
 */
export function samplesOf(page: string) {
  return tokensOf(page, 'code')
    .filter((token) => token.codeBlockStyle !== 'indented')
    .map(({ lang = '', text }, index) => ({
      place: `${page}, sample ${index + 1}`,
      language: lang.split(' ')[0],
      file: /\btitle=(\S+)/.exec(lang)?.[1],
      runs: !lang.includes('no-run'),
      text,
    }));
}
