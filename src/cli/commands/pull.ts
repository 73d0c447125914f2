import { existsSync } from 'node:fs';
import { LATEST, type PromptEntry, versionAt } from '../../catalog/index.js';
import { ConflictError, NotFoundError } from '../../core/index.js';
import { count } from '../../data/index.js';
import { editedAgentFiles, findFiles, readTextFile, writePromptFiles } from '../../files/index.js';
import { hashContent, type PromptContent, parsePromptFile, type StoredAgent } from '../../prompt/index.js';
import type { Store } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { readable } from '../malformed.js';
import { collect } from '../pages.js';

export async function pull(
  cli: Cli,
  dir: string,
  { label, force }: { label?: string; force?: boolean },
): Promise<void> {
  const store = await cli.store();
  const { prompts, agents } = await store.catalog.changes();
  const versions = prompts.flatMap((entry) => versionAt(entry, label ?? LATEST) ?? []);
  if (label !== undefined && versions.length === 0)
    throw new NotFoundError('label', `No prompt has the label '${label}'.`);

  const pulled = new Set(versions.map(({ name }) => name));
  const entries = prompts.filter(({ name }) => pulled.has(name));
  const edited = force
    ? []
    : [...(await unpushedFiles(dir, entries)), ...(await editedAgentFiles(dir, agents, (id) => formsOf(store, id)))];
  if (edited.length > 0) {
    const message = `Pulling would overwrite edits that were never pushed, in ${edited.join(', ')}.`;
    throw new ConflictError(`${message} Push them first, or add --force.`, { code: 'unpushed_edits' });
  }

  const files = await writePromptFiles(dir, readable(cli, versions), readable(cli, agents));
  cli.result(
    { files },
    () => `${count(files.length, 'file')} in ${dir} ${files.length === 1 ? 'is' : 'are'} up to date.`,
  );
}

/** Agents have no versions, but the log keeps each definition that Cuecard stored or replaced. */
async function formsOf({ prompts }: Store, agent: string): Promise<StoredAgent[]> {
  const changes = await collect((page) => prompts.log({ ...page, agent }));
  return changes.flatMap(({ detail }) => [detail?.before, detail?.after].filter(Boolean) as StoredAgent[]);
}

/** The files of these prompts that match none of their stored versions. */
async function unpushedFiles(dir: string, entries: readonly PromptEntry[]): Promise<string[]> {
  const stored = new Map(entries.map(({ name, versions }) => [name, versions]));
  const ownHash = (content: PromptContent): string => hashContent({ ...content, partials: undefined });
  const edited: string[] = [];
  for (const { path, relative } of existsSync(dir) ? findFiles(dir, /\.prompt$/i) : []) {
    const name = relative.replace(/\.prompt$/i, '').normalize();
    const file = await parsePromptFile(readTextFile(path), { name, path }).catch(() => undefined);
    const hash = file && ownHash(file);
    if (stored.get(file?.name ?? name)?.every((version) => ownHash(version) !== hash)) edited.push(path);
  }
  return edited;
}
