import { realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { InputError } from '../core/index.js';
import { groupBy, isRecord } from '../data/index.js';
import { findFiles, readTextFile } from '../files/index.js';
import { type Findings, nameOf, type Source, type SourceFile } from './source.js';
import { asText } from './values.js';

/** The files at these paths and below them. */
export async function sourcesOnDisk(paths: readonly string[], findings: Findings): Promise<Source[]> {
  const sources = new Map<string, Source>();
  for (const given of paths) {
    await findings.attempt({ path: given }, () => {
      const chosen = !statSync(given).isDirectory();
      const root = realpathSync(chosen ? dirname(given) : given);
      const files = findFiles(given, /./);
      if (files.length === 0) throw new InputError('The folder holds no files of prompts.');
      for (const { path, relative: name } of files) {
        // A file that is given both alone and within a folder is read once, with the name that the folder gives it.
        const known = sources.get(resolve(path));
        const source = known && known.name.length >= name.length ? known : onDisk({ path, name, root, chosen });
        sources.set(resolve(path), { ...source, chosen: chosen || known?.chosen === true });
      }
    });
  }
  return tellApart([...sources.values()]);
}

/** A file that the user did not name may be a link to one that they would never have chosen. */
function onDisk({ path, name, root, chosen }: { path: string; name: string; root: string; chosen: boolean }): Source {
  return {
    path,
    name,
    chosen,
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
export function sourcesInMemory(files: readonly SourceFile[]): Source[] {
  const byName = new Map<string, Source>();
  for (const file of files) {
    if (!isRecord(file)) throw new InputError('A file to import is a path, or { name, text }.');
    const name = posix.normalize(asText(file.name, 'name'));
    const text = clean(asText(file.text, 'text'));
    if (byName.has(name)) throw new InputError(`Two files are called ${name}. Rename one of them.`);
    byName.set(name, {
      path: name,
      name,
      chosen: true,
      text: () => text,
      neighbour(target) {
        const found = !posix.isAbsolute(target) && byName.get(posix.join(posix.dirname(name), target));
        if (!found) throw absent(target);
        return found;
      },
    });
  }
  return [...byName.values()];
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
