import { InputError, NotFoundError } from '../core/index.js';
import { type PromptReference, type PromptVersion, versionNumber } from '../prompt/index.js';
import type { ActiveRollout } from '../rollout/index.js';
import { bindingKey, type Catalog, servedVersion } from './catalog.js';
import { LATEST, labelledVersion, liveVersion, numberedVersion, PRODUCTION, type PromptEntry } from './entry.js';

export type ResolutionReason = 'reference' | 'default' | 'agent' | 'type' | 'fallback';

export interface Resolution {
  version: PromptVersion;
  reason: ResolutionReason;
  /** The rollout that may divert this call. A pinned version has none. */
  rollout?: ActiveRollout;
}

/** The agent as resolution sees it, with the call's domain and framework. */
export interface AgentQuery {
  id: string;
  type?: string;
  defaultPromptTemplateId?: string;
  domain?: string;
  framework?: string;
}

/** The version that a reference names. One that is missing or inactive is an error, never a quiet fallback. */
export function resolveReference(catalog: Catalog, { id, version, label }: PromptReference): Resolution {
  const entry = catalog.prompts.get(id);
  if (!entry)
    throw new NotFoundError('prompt', `Prompt with id '${id}' not found. \`cuecard list\` shows what is stored.`);
  if (version != null && label != null) {
    throw new InputError(`The reference to '${id}' has both a version and a label. Give one of them.`);
  }
  if (version != null) {
    const found = version === LATEST ? labelledVersion(entry, LATEST) : numberedVersion(entry, versionNumber(version));
    return { version: usable(found, entry, `version ${version}`), reason: 'reference' };
  }
  if (label === PRODUCTION) {
    return { version: usable(liveVersion(entry), entry, 'live version'), reason: 'reference', rollout: entry.rollout };
  }
  if (label != null) {
    return { version: usable(labelledVersion(entry, label), entry, `label '${label}'`), reason: 'reference' };
  }
  return serve(catalog, entry, 'reference');
}

/** Steps 1 to 3: the agent's default, a binding to its id, a binding to its type. Undefined leaves the fallback. */
export function resolveAgent(catalog: Catalog, query: AgentQuery): Resolution | undefined {
  if (query.defaultPromptTemplateId) return resolveDefault(catalog, query.id, query.defaultPromptTemplateId);
  const own = mostSpecific(catalog, query, { agentId: query.id });
  const version = own ?? (query.type ? mostSpecific(catalog, query, { agentType: query.type }) : undefined);
  const entry = version && catalog.prompts.get(version.name);
  return entry && serve(catalog, entry, own ? 'agent' : 'type');
}

function resolveDefault(catalog: Catalog, agentId: string, id: string): Resolution {
  const entry = catalog.prompts.get(id);
  const row = catalog.rows.get(id);
  if (entry && (!row || servedVersion(catalog, entry))) return serve(catalog, entry, 'default');
  if (row?.active) return { version: row, reason: 'default' };
  const state = row ? 'inactive' : "neither a prompt's name nor a row's id";
  throw new NotFoundError(
    'prompt',
    `The default prompt of agent '${agentId}', '${id}', is ${state}. Change or clear it.`,
  );
}

function mostSpecific(
  { bindings }: Catalog,
  { domain, framework }: AgentQuery,
  { agentId, agentType }: { agentId?: string; agentType?: string },
): PromptVersion | undefined {
  const best = (domain?: string, framework?: string): PromptVersion | undefined =>
    bindings.get(bindingKey({ agentId, agentType, domain, framework }))?.[0];
  return (
    (domain && framework && best(domain, framework)) ||
    (framework && best(undefined, framework)) ||
    (domain && best(domain)) ||
    best()
  );
}

function serve(catalog: Catalog, entry: PromptEntry, reason: ResolutionReason): Resolution {
  const version = usable(servedVersion(catalog, entry), entry, 'live version');
  const byLabel = catalog.label !== undefined && labelledVersion(entry, catalog.label);
  return { version, reason, rollout: byLabel ? undefined : entry.rollout };
}

function usable(version: PromptVersion | undefined, { name }: PromptEntry, sought: string): PromptVersion {
  if (version?.active) return version;
  throw new NotFoundError(
    'version',
    version
      ? `Version ${version.version} of '${name}' is inactive. Activate it, or use another version.`
      : `Prompt '${name}' has no ${sought}. \`cuecard log\` shows its versions, and \`cuecard promote\` labels one.`,
  );
}
