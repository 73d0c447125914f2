import { realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { InputError, LimitError, messageOf } from '../core/index.js';
import { groupBy, isRecord, objectOf } from '../data/index.js';
import { checkJsonComplexity, findFiles, readTextFile } from '../files/index.js';
import { normalizeText, readYaml } from '../prompt/index.js';
import { type ImportCollector, promptNameOf, type Source, type SourceFile } from './source.js';
import { requireText } from './values.js';

/** The files at these paths and below them. */
export async function sourcesOnDisk(paths: readonly string[], collector: ImportCollector): Promise<Source[]> {
  const sources = new Map<string, Source>();
  for (const given of paths) {
    await collector.attempt({ path: given }, () => {
      const explicit = !statSync(given).isDirectory();
      const root = realpathSync(explicit ? dirname(given) : given);
      const files = findFiles(given, /./);
      if (files.length === 0) throw new InputError('The folder holds no files of prompts.');
      for (const { path, relative: name } of files) {
        // A file that is given both alone and within a folder is read once, with the name that the folder gives it.
        const known = sources.get(resolve(path));
        const source = known && known.name.length >= name.length ? known : onDisk({ path, name, explicit }, root);
        sources.set(resolve(path), { ...source, explicit: explicit || known?.explicit === true });
      }
    });
  }
  return disambiguate([...sources.values()]);
}

/** A file found in a folder must be inside it after symbolic links are resolved. */
function onDisk(file: Pick<Source, 'path' | 'name' | 'explicit'>, root: string): Source {
  const { path, name, explicit } = file;
  return {
    ...file,
    text() {
      if (!explicit && !isWithin(root, realpathSync(path))) throw outside(path);
      if (!statSync(path).isFile()) throw new InputError(`${path} is not a file.`);
      return normalizeText(readTextFile(path));
    },
    relativeFile(target) {
      const next = join(dirname(path), target);
      if (isAbsolute(target) || !isWithin(root, join(realpathSync(dirname(path)), target))) throw outside(target);
      if (target.includes('\0') || !statSync(next, { throwIfNoEntry: false })) throw absent(target);
      return onDisk({ path: next, name: posix.join(posix.dirname(name), target), explicit: false }, root);
    },
  };
}

/** Files that were given by content. Their names are never looked up on a disk. */
export function sourcesInMemory(files: readonly SourceFile[]): Source[] {
  const byName = new Map<string, Source>();
  for (const file of files) {
    if (!isRecord(file)) throw new InputError('A file to import is a path, or { name, text }.');
    const name = posix.normalize(requireText(file.name, 'name'));
    const text = normalizeText(requireText(file.text, 'text'));
    if (byName.has(name)) throw new InputError(`Two files are called ${name}. Rename one of them.`);
    byName.set(name, {
      path: name,
      name,
      explicit: true,
      text: () => text,
      relativeFile(target) {
        const found = !posix.isAbsolute(target) && byName.get(posix.join(posix.dirname(name), target));
        if (!found) throw absent(target);
        return found;
      },
    });
  }
  return [...byName.values()];
}

/** Files from different arguments that would share a name are named from the folder that holds them all. */
function disambiguate(sources: Source[]): Source[] {
  return [...groupBy(sources, promptNameOf).values()].flatMap((clashing) => {
    if (clashing.length === 1) return clashing;
    let common = dirname(resolve(clashing[0].path));
    while (common !== dirname(common) && !clashing.every(({ path }) => isWithin(common, path)))
      common = dirname(common);
    return clashing.map((source) => {
      const name = relative(common, source.path).replaceAll(sep, '/');
      return name.length > source.name.length ? { ...source, name } : source;
    });
  });
}

function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

function outside(path: string): InputError {
  return new InputError(`${path} leads out of the folder that is being imported. Copy the file into the folder.`);
}

function absent(path: string): InputError {
  return new InputError(`It names the file ${path}, which is not in its folder. Put the file there.`);
}

const MAX_DEPTH = 100;

/** The values in a JSON, JSON Lines or YAML file. A list counts as its items, also under `data` or `prompts`. */
export async function parseValues(source: Source, text = source.text()): Promise<unknown[]> {
  const values = /\.ya?ml$/i.test(source.name)
    ? (await readYaml(indentQuotedLines(text), source.path)).map(({ value }) => value)
    : parseJson(text).flatMap((value) => (isQuotedJson(value) ? parseJson(value) : [value]));
  for (const value of values) checkDepth(value, 0);
  return values.flatMap((value) => {
    const { data, prompts = data } = objectOf(value);
    return Array.isArray(prompts) ? prompts : (value ?? []);
  });
}

/** A key or a list item, and then a block scalar with its lines, or a quoted string. */
const BLOCK_OR_QUOTED =
  /^( *)(?:- +)*(?:[\w-]+:\s+|- +)(?:[|>].*(?:\n(?:\1 .*| *)$)*|("[^"\\]*(?:\\[\s\S][^"\\]*)*"|'[^']*(?:''[^']*)*')(?= *(?:#.*)?$))/gm;

/**
 * PyYAML lets a quoted string go on at the start of the next line, which YAML does not. Indenting those lines keeps the
 * value, since their leading spaces are dropped. Block scalars are matched only to be passed over.
 */
function indentQuotedLines(yaml: string): string {
  return yaml.replace(BLOCK_OR_QUOTED, (match, _indent, quoted?: string) =>
    quoted ? match.replaceAll('\n', `\n${' '.repeat(match.length - quoted.length)}`) : match,
  );
}

/** LangChain's `dumps()` gives text, which people then save with `json.dump()`. */
function isQuotedJson(value: unknown): value is string {
  return typeof value === 'string' && /^\{\s*"lc":/.test(value);
}

function parseJson(text: string): unknown[] {
  checkJsonComplexity(text, 'The file');
  const lines = text.split('\n');
  const isLines = lines.length > 1 && /^\s*\{.*\}\s*$/s.test(lines.find((line) => line.trim() !== '') ?? '');
  return (isLines ? lines : [text]).flatMap((piece, index) => {
    try {
      return isLines && piece.trim() === '' ? [] : [JSON.parse(piece)];
    } catch (cause) {
      // The parser's message may go on to quote the file, which can hold a key.
      const reason = messageOf(cause).replace(/, (\.\.\.)?".*/s, '');
      throw new InputError(`${isLines ? `Line ${index + 1}` : 'The file'} is not valid JSON: ${reason}.`, { cause });
    }
  });
}

/** The readers recurse, and an alias can make YAML contain itself. */
function checkDepth(value: unknown, depth: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth === MAX_DEPTH) throw new LimitError(`The file is nested more than ${MAX_DEPTH} deep, or contains itself.`);
  for (const item of Object.values(value)) checkDepth(item, depth + 1);
}
