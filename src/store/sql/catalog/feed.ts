import type { CatalogChanges } from '../../../catalog/index.js';
import type { CatalogFeed, CatalogReader, StoreOptions } from '../../../contract/index.js';
import { InputError } from '../../../core/index.js';
import { unlessEmpty } from '../../../data/index.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';
import { readAgentLabels } from './agent-labels.js';
import { readAgents } from './agents.js';
import { readEntries } from './entries.js';
import { readHeldEntries } from './held-entries.js';

export function createCatalogFeed(db: Database, { serverless }: StoreOptions): CatalogFeed {
  return {
    async changes(since, stamp, reader) {
      if (since !== undefined && !Number.isSafeInteger(since)) {
        throw new InputError('since must be the revision of an earlier result.');
      }
      return db.read((tx) => readChanges(tx, { since, stamp, reader }));
    },
    watch: (listener) => (serverless ? () => {} : db.watch(listener)),
  };
}

export async function readRevision(queries: Queries): Promise<number> {
  return (await queries.selectFrom('cuecard_revision').select('revision').executeTakeFirstOrThrow()).revision;
}

async function stampOf(tx: Queries, revision: number): Promise<string | undefined> {
  const stamps = tx.selectFrom('cuecard_revision_stamps').select('stamp');
  return (await stamps.where('revision', '=', revision).executeTakeFirst())?.stamp;
}

async function readChanges(
  tx: Queries,
  { since, stamp: readersStamp, reader }: { since?: number; stamp?: string; reader?: CatalogReader },
): Promise<CatalogChanges> {
  const revision = await readRevision(tx);
  const stamp = await stampOf(tx, revision);
  const isKnown =
    since !== undefined &&
    since <= revision &&
    (readersStamp === undefined || readersStamp === (since === revision ? stamp : await stampOf(tx, since)));
  const changed =
    isKnown && since < revision
      ? await tx.selectFrom('cuecard_changes').select(['kind', 'name']).where('revision', '>', since).execute()
      : [];
  /** Undefined stands for all. */
  const changedOf = (kind: 'prompt' | 'agent'): string[] | undefined =>
    isKnown ? changed.flatMap((row) => (row.kind === kind ? row.name : [])) : undefined;
  const [names, ids] = [changedOf('prompt'), changedOf('agent')];

  const agents = await readAgents(tx, ids);
  const agentLabels = [...(await readAgentLabels(tx, ids)).values()];
  const definitions = [...agents.values(), ...agentLabels.flatMap(({ labels }) => Object.values(labels))];
  const defaults = definitions.flatMap(({ defaultPromptTemplateId: id }) => (id ? { id } : []));
  const entries = reader
    ? await readHeldEntries(tx, { ...reader, wants: [...reader.wants, ...defaults] }, names)
    : await readEntries(tx, names);
  const deleted = (names ?? []).filter((name) => !entries.has(name));
  return {
    revision,
    stamp,
    complete: !isKnown,
    prompts: [...entries.values(), ...deleted.map((name) => ({ name, versions: [], labels: {} }))],
    agents: [...agents.values()],
    removedAgents: (ids ?? []).filter((id) => !agents.has(id)),
    agentLabels: unlessEmpty(agentLabels),
  };
}
