import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unsavedVersion } from '../agent/index.js';
import type { Cuecard } from '../engine/index.js';
import { readPromptFiles, type StoredNames } from '../files/index.js';
import {
  type PinnedPartial,
  type PromptContent,
  type PromptVersion,
  partialNames,
  pinPartials,
  toPromptContent,
} from '../prompt/index.js';
import { UsageError } from './cli.js';

/** An unsaved file as `push` would store it: a partial's file, beside it or above it, wins over the stored partial. */
export async function readDraft(cuecard: Cuecard, path: string): Promise<PromptVersion> {
  const file = await readOne(path, cuecard.catalog.prompts);
  const partials = new Map<string, PinnedPartial>();

  async function gather(content: PromptContent): Promise<void> {
    for (const name of partialNames(content)) {
      if (partials.has(name)) continue;
      const own = findUpwards(dirname(path), `${name}.prompt`);
      const { withLatestVersions } = await import('../engine/index.js');
      const { prompts } = await withLatestVersions(cuecard, [name]);
      const stored = prompts.get(name)?.versions.findLast(({ active }) => active);
      const found = own ? await readOne(own) : stored;
      if (!found) continue;
      const version = found.template === stored?.template ? stored.version : 0;
      partials.set(name, { name, version, template: found.template });
      await gather(found);
    }
  }

  await gather(file);
  const { name, keepPartials: keep } = file;
  return unsavedVersion(
    name,
    pinPartials(toPromptContent(file), (partial) => partials.get(partial), { name, keep }),
  );
}

async function readOne(
  path: string,
  stored?: StoredNames,
): Promise<PromptContent & { name: string; keepPartials?: boolean }> {
  const { prompts } = await readPromptFiles([path], stored);
  if (prompts.length !== 1 || !prompts[0]) throw new UsageError(`${path} is a folder. Name one .prompt file.`);
  return prompts[0];
}

/** Stops at the working folder, if the file is below it. Only partials, whose names start with `_`, are looked for. */
function findUpwards(folder: string, name: string): string | undefined {
  if (!/(^|\/)_[^/]*$/.test(name) || name.split(/[/\\]/).includes('..')) return undefined;
  const path = join(folder, name);
  if (existsSync(path)) return path;
  const isTop = folder === dirname(folder) || folder === process.cwd();
  return isTop ? undefined : findUpwards(dirname(folder), name);
}
