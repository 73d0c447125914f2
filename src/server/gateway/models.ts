import { type Catalog, resolveReference, servedAgent, servedAgents, servedVersion } from '../../catalog/index.js';
import { NotFoundError } from '../../core/index.js';
import type { Cuecard } from '../../engine/index.js';
import { isPartialName, parseRef } from '../../prompt/index.js';

export interface ListedModel {
  id: string;
  object: 'model';
  /** In seconds. */
  created: number;
  owned_by: 'cuecard';
}

/** The prompts that are live, and the stored agents, under the names that `model` takes. */
export function listModels(catalog: Catalog): ListedModel[] {
  const prompts = [...catalog.prompts.values()].flatMap((entry) => {
    const version = servedVersion(catalog, entry);
    return version?.active && !isPartialName(entry.name) ? listed(`prompt/${entry.name}`, version.createdAt) : [];
  });
  const agents = servedAgents(catalog).map(({ id }) => listed(`agent/${id}`));
  return [...prompts, ...agents].sort((a, b) => (a.id < b.id ? -1 : 1));
}

export async function findModel(cuecard: Cuecard, id: string): Promise<ListedModel> {
  if (id.startsWith('prompt/')) {
    const prompt = parseRef(id.slice('prompt/'.length));
    // This reads a version that the catalog lacks.
    await cuecard.resolve({ prompt });
    return listed(id, resolveReference(cuecard.catalog, prompt).version.createdAt);
  }
  if (id.startsWith('agent/') && servedAgent(cuecard.catalog, id.slice('agent/'.length))) return listed(id);
  throw new NotFoundError('model', `No prompt or agent is served as '${id}'. GET /v1/models lists them.`);
}

function listed(id: string, createdAt?: string): ListedModel {
  return {
    id,
    object: 'model',
    created: createdAt ? Math.floor(Date.parse(createdAt) / 1000) : 0,
    owned_by: 'cuecard',
  };
}
