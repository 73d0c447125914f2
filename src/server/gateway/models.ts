import { type Catalog, resolveReference, servedAgent, servedAgents, servedVersion } from '../../catalog/index.js';
import { NotFoundError } from '../../core/index.js';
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

export function findModel(catalog: Catalog, id: string): ListedModel {
  if (id.startsWith('prompt/')) {
    const { version } = resolveReference(catalog, parseRef(id.slice('prompt/'.length)));
    return listed(id, version.createdAt);
  }
  if (id.startsWith('agent/') && servedAgent(catalog, id.slice('agent/'.length))) return listed(id);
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
