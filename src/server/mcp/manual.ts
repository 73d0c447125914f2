// The manual that ships in the package. Its pages are found on disk, so that none is named here.
import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, sep } from 'node:path';
import { NotFoundError } from '../../core/index.js';

export interface ManualPage {
  /** Its path in the package, which is how the README links to it. */
  path: string;
  uri: string;
  title: string;
  text: string;
}

let pages: Promise<ManualPage[]> | undefined;

/** The README and every page under `docs`. A bundled server has left the package behind, and has none. */
export function manualPages(): Promise<ManualPage[]> {
  pages ??= readPages().catch((error: NodeJS.ErrnoException) => {
    pages = undefined;
    if (error.code === 'MODULE_NOT_FOUND' || error.code === 'ENOENT') return [];
    throw error;
  });
  return pages;
}

/** A page by its URI, its path, or the path that another page links to it by, with or without `.md`. */
export async function findPage(name: string): Promise<ManualPage> {
  const all = await manualPages();
  const wanted = name.replace(/^(\.\.?\/)+|#.*$/g, '');
  const page = all.find(
    ({ path, uri }) => wanted === uri || `/${path}`.endsWith(`/${wanted.replace(/(\.md)?$/, '.md')}`),
  );
  if (page) return page;
  const paths = all.map(({ path }) => path).join(', ');
  throw new NotFoundError('page', `The manual has no page "${name}". Its pages: ${paths || 'none'}.`);
}

async function readPages(): Promise<ManualPage[]> {
  const root = dirname(createRequire(import.meta.url).resolve('cuecard/package.json'));
  const files = await readdir(join(root, 'docs'), { recursive: true });
  const paths = files.filter((file) => file.endsWith('.md')).map((file) => `docs/${file.replaceAll(sep, '/')}`);
  return Promise.all(
    ['README.md', ...paths.sort()].map(async (path) => {
      const text = await readFile(join(root, path), 'utf8');
      return { path, uri: `cuecard://manual/${path}`, title: /^# (.+)/m.exec(text)?.[1] ?? path, text };
    }),
  );
}
