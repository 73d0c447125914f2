import type { CatalogChanges } from '../../../catalog/index.js';
import type { CatalogFeed, StoreOptions } from '../../../contract/index.js';
import { InputError } from '../../../core/index.js';
import { unlessEmpty } from '../../../data/index.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';
import { readAgentLabels } from './agent-labels.js';
import { readAgents } from './agents.js';
import { readEntries } from './entries.js';

export function createCatalogFeed(db: Database, { serverless }: StoreOptions): CatalogFeed {
  return {
    async changes(since, stamp) {
      if (since !== undefined && !Number.isSafeInteger(since)) {
        throw new InputError('since must be the revision of an earlier result.');
      }
      return db.read((tx) => readChanges(tx, since, stamp));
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

async function readChanges(tx: Queries, since?: number, readersStamp?: string): Promise<CatalogChanges> {
  const revision = await readRevision(tx);
  const stamp = await stampOf(tx, revision);
  const isKnown =
    since !== undefined &&
    since <= revision &&
    (readersStamp === undefined || readersStamp === (since === revision ? stamp : await stampOf(tx, since)));
  if (!isKnown) {
    const prompts = [...(await readEntries(tx)).values()];
    const agents = [...(await readAgents(tx)).values()];
    const agentLabels = unlessEmpty([...(await readAgentLabels(tx)).values()]);
    return { revision, stamp, complete: true, prompts, agents, removedAgents: [], agentLabels };
  }
  const changed =
    since === revision
      ? []
      : await tx.selectFrom('cuecard_changes').select(['kind', 'name']).where('revision', '>', since).execute();
  const names = changed.filter(({ kind }) => kind === 'prompt').map(({ name }) => name);
  const ids = changed.filter(({ kind }) => kind === 'agent').map(({ name }) => name);
  const entries = await readEntries(tx, names);
  const agents = await readAgents(tx, ids);
  return {
    revision,
    stamp,
    complete: false,
    prompts: names.map((name) => entries.get(name) ?? { name, versions: [], labels: {} }),
    agents: [...agents.values()],
    removedAgents: ids.filter((id) => !agents.has(id)),
    agentLabels: unlessEmpty([...(await readAgentLabels(tx, ids)).values()]),
  };
}
