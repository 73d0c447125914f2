import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { InputError } from '../core/index.js';
import { findFiles, readTextFile } from '../files/index.js';
import { isRecord } from '../prompt/index.js';
import { type Findings, nameOf, type Source, type SourceFile } from './source.js';
import { asText, groupBy } from './values.js';

const WANTED = /\.(prompt|md|markdown|txt|json|jsonl|ndjson|ya?ml|csv|tsv)$/i;
const ABOUT_THE_FOLDER = /^(readme|licen[cs]e|changelog|contributing)\.(md|markdown|txt)$/i;

export interface Sources {
  sources: Source[];
  /** The paths of the files in a folder that are not prompts. */
  skipped: string[];
}

/** The files at these paths and below them. */
export async function sourcesOnDisk(paths: readonly string[], findings: Findings): Promise<Sources> {
  const sources = new Map<string, Source>();
  const skipped: string[] = [];
  for (const given of paths) {
    await findings.attempt({ path: given }, () => {
      const isFolder = statSync(given).isDirectory();
      const root = realpathSync(isFolder ? given : dirname(given));
      const before = skipped.length;
      const files = findFiles(given, /./);
      for (const { path, relative: name } of files) {
        if (isFolder && (!WANTED.test(name) || ABOUT_THE_FOLDER.test(basename(name)))) skipped.push(path);
        // A file that is given both alone and within a folder is read once, with the name that the folder gives it.
        else if (name.length > (sources.get(resolve(path))?.name.length ?? 0)) {
          sources.set(resolve(path), onDisk({ path, name, root, chosen: !isFolder }));
        }
      }
      if (skipped.length - before === files.length) throw new InputError('The folder holds no files of prompts.');
    });
  }
  return { sources: tellApart([...sources.values()]), skipped };
}

/** A file that the user did not name may be a link to one that they would never have chosen. */
function onDisk({ path, name, root, chosen }: { path: string; name: string; root: string; chosen: boolean }): Source {
  return {
    path,
    name,
    text() {
      if (!chosen && !isWithin(root, realpathSync(path))) throw outside(path);
      if (!statSync(path).isFile()) throw new InputError(`${path} is not a file.`);
      return clean(readTextFile(path));
    },
    neighbour(target) {
      const next = join(dirname(path), target);
      if (isAbsolute(target) || !isWithin(root, join(realpathSync(dirname(path)), target))) throw outside(target);
      if (target.includes('\0') || !statSync(next, { throwIfNoEntry: false })) throw absent(target);
      return onDisk({ path: next, name: posix.join(posix.dirname(name), target), root, chosen: false });
    },
  };
}

/** Files that were given by content. Their names are never looked up on a disk. */
export function sourcesInMemory(files: readonly SourceFile[]): Sources {
  const byName = new Map<string, Source>();
  for (const file of files) {
    if (!isRecord(file)) throw new InputError('A file to import is a path, or { name, text }.');
    const name = posix.normalize(asText(file.name, 'name'));
    const text = clean(asText(file.text, 'text'));
    if (byName.has(name)) throw new InputError(`Two files are called ${name}. Rename one of them.`);
    byName.set(name, {
      path: name,
      name,
      text: () => text,
      neighbour(target) {
        const found = !posix.isAbsolute(target) && byName.get(posix.join(posix.dirname(name), target));
        if (!found) throw absent(target);
        return found;
      },
    });
  }
  return { sources: [...byName.values()], skipped: [] };
}

/** Files from different arguments that would share a name are named from the folder that holds them all. */
function tellApart(sources: Source[]): Source[] {
  return [...groupBy(sources, nameOf).values()].flatMap((rivals) => {
    if (rivals.length === 1) return rivals;
    let common = dirname(resolve(rivals[0].path));
    while (common !== dirname(common) && !rivals.every(({ path }) => isWithin(common, path))) common = dirname(common);
    return rivals.map((source) => {
      const name = relative(common, source.path).replaceAll(sep, '/');
      return name.length > source.name.length ? { ...source, name } : source;
    });
  });
}

function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

function clean(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

function outside(path: string): InputError {
  return new InputError(`${path} leads out of the folder that is being imported. Copy the file into the folder.`);
}

function absent(path: string): InputError {
  return new InputError(`It names the file ${path}, which is not in its folder. Put the file there.`);
}
