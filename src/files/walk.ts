import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { InputError, LimitError } from '../core/index.js';
import { MAX_FILE_LENGTH } from '../prompt/index.js';

export interface FoundFile {
  path: string;
  /** The path below the folder that was given, with `/` between its parts; for a file given alone, its own name. */
  relative: string;
}

/** The file at `path`, or each wanted file below it in order of name. Hidden entries and `node_modules` are left out. */
export function findFiles(path: string, wanted: RegExp): FoundFile[] {
  if (!statSync(path).isDirectory()) return [{ path, relative: basename(path) }];

  function walk(folder: string, prefix: string, above: readonly string[]): FoundFile[] {
    // A link can lead back to a folder that is being walked.
    const real = realpathSync(folder);
    if (above.includes(real)) return [];
    return readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) => {
        const found = { path: join(folder, entry.name), relative: prefix + entry.name };
        const kind = entry.isSymbolicLink() ? statSync(found.path, { throwIfNoEntry: false }) : entry;
        if (kind?.isDirectory()) return walk(found.path, `${found.relative}/`, [...above, real]);
        return wanted.test(entry.name) ? [found] : [];
      });
  }
  return walk(path, '', []);
}

const UTF8 = new TextDecoder('utf-8', { fatal: true });

export function readTextFile(path: string, limit = MAX_FILE_LENGTH): string {
  if (statSync(path).size > limit) throw new LimitError(`The file is larger than ${limit} bytes.`);
  const bytes = readFileSync(path);
  try {
    return UTF8.decode(bytes);
  } catch (cause) {
    throw new InputError('The file is not UTF-8 text. Save it with that encoding.', { cause });
  }
}
