import { hiddenVersion, liveVersion, type PromptEntry } from '../../../catalog/index.js';
import type { PromptPage, PromptSummary, StoreHandlers } from '../../../contract/index.js';
import type { PromptVersion } from '../../../prompt/index.js';
import { readEntries } from '../catalog/entries.js';
import { readRevision } from '../catalog/feed.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';
import { toPage } from '../db/queries.js';
import { withoutNulls } from '../db/stored-json.js';

interface NameIndex {
  revision: number;
  names: { name: string; folded: string }[];
}

/** Names are sorted and searched here, because the databases agree neither on order nor on letter case beyond ASCII. */
export function listHandler(db: Database): Pick<StoreHandlers['prompts'], 'list'> {
  let index: NameIndex | undefined;

  async function currentNames(tx: Queries): Promise<NameIndex['names']> {
    const revision = await readRevision(tx);
    if (index?.revision === revision) return index.names;
    const rows = await tx.selectFrom('prompt_templates').select('name').distinct().execute();
    const names = rows.map(({ name }) => name).sort();
    index = { revision, names: names.map((name) => ({ name, folded: fold(name) })) };
    return index.names;
  }

  return {
    async list({ search = '', folder, cursor, limit }) {
      const words = fold(search).split(/\s+/);
      const prefix = folder?.replace(/\/?$/, '/') ?? '';

      return db.read(async (tx) => {
        const matches = (await currentNames(tx))
          .filter(({ name, folded }) => name.startsWith(prefix) && words.every((word) => folded.includes(word)))
          .map(({ name }) => name);
        const rest = cursor === undefined ? matches : matches.filter((name) => name > cursor);
        const { items, next } = toPage(rest, limit, (name) => name);
        const entries = await readEntries(tx, items);
        const summaries = items.flatMap((name) => entries.get(name) ?? []).map(summarize);
        return { items: summaries, next, total: matches.length, folders: foldersBelow(prefix, matches) };
      });
    },
  };
}

function fold(text: string): string {
  return text.normalize('NFKC').toLowerCase();
}

function foldersBelow(prefix: string, names: readonly string[]): PromptPage['folders'] {
  const counts = new Map<string, number>();
  for (const name of names) {
    const end = name.indexOf('/', prefix.length);
    if (end > 0) counts.set(name.slice(0, end), (counts.get(name.slice(0, end)) ?? 0) + 1);
  }
  return Array.from(counts, ([path, count]) => ({ path, count }));
}

function summarize(entry: PromptEntry): PromptSummary {
  const { name, versions, labels, rollout } = entry;
  const newest = versions.at(-1) as PromptVersion;
  const live = liveVersion(entry);
  const { description, bind, model, problem } = live ?? newest;
  return {
    name,
    live: live?.active ? live.version : null,
    latest: newest.version,
    versions: versions.length,
    labels,
    updatedAt: newest.createdAt,
    ...withoutNulls({
      description,
      bind,
      model,
      problem,
      rollout: rollout?.id,
      hiddenVersion: hiddenVersion(entry)?.version,
    }),
    ...(versions.every(({ active }) => !active) && { retired: true }),
  };
}
