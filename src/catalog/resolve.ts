import { InputError, NotFoundError } from '../core/index.js';
import { type Binding, type PromptReference, type PromptVersion, versionNumber } from '../prompt/index.js';
import type { ActiveRollout } from '../rollout/index.js';
import { bindingKey, type Catalog, findPrompt, foldScope, servedVersion } from './catalog.js';
import {
  LATEST,
  labelledVersion,
  liveVersion,
  numberedVersion,
  PRODUCTION,
  type PromptEntry,
  type WantedVersion,
} from './entry.js';

/** Which step of resolution chose the prompt. */
export type ResolutionReason = 'reference' | 'default' | 'agent' | 'type' | 'fallback';

export interface Resolution {
  version: PromptVersion;
  reason: ResolutionReason;
  /** The rollout that may divert this call. A pinned version has none. */
  rollout?: ActiveRollout;
}

/** What a prompt is looked up by: the agent's id and type, and the call's tenant, domain and framework. */
export interface AgentQuery {
  id: string;
  type?: string;
  defaultPromptTemplateId?: string;
  tenant?: string;
  domain?: string;
  framework?: string;
}

/** The version that has to be read from the store before this call can be resolved, if there is one. */
export function missingVersion(
  catalog: Catalog,
  { reference, query }: { reference?: PromptReference; query: AgentQuery },
): WantedVersion | undefined {
  if (!reference) return query.defaultPromptTemplateId ? missingRow(catalog, query.defaultPromptTemplateId) : undefined;
  const entry = findPrompt(catalog, reference.id);
  if (!entry?.omitted) return undefined;
  if ((reference.version ?? reference.label) === LATEST) return entry.omitted.latest ? { id: entry.name } : undefined;
  if (reference.version == null) return undefined;
  const version = versionNumber(reference.version);
  return version > entry.omitted.highest || numberedVersion(entry, version) ? undefined : { id: entry.name, version };
}

function missingRow(catalog: Catalog, id: string): WantedVersion | undefined {
  const entry = catalog.prompts.get(id);
  if (catalog.rows.has(id) || (entry && servedVersion(catalog, entry))) return undefined;
  return [...catalog.prompts.values()].some(({ omitted }) => omitted) ? { id } : undefined;
}

/** The version that a reference names. One that is missing or inactive is an error, never a quiet fallback. */
export function resolveReference(catalog: Catalog, { id, version, label }: PromptReference): Resolution {
  const entry = findPrompt(catalog, id);
  if (!entry)
    throw new NotFoundError('prompt', `Prompt with id '${id}' not found. \`cuecard list\` shows what is stored.`);
  if (version != null && label != null) {
    throw new InputError(`The reference to '${id}' has both a version and a label. Give one of them.`);
  }
  if (version != null) {
    const found = version === LATEST ? labelledVersion(entry, LATEST) : numberedVersion(entry, versionNumber(version));
    return { version: requireActive(found, entry, `version ${version}`), reason: 'reference' };
  }
  if (label === PRODUCTION) {
    return {
      version: requireActive(liveVersion(entry), entry, 'live version'),
      reason: 'reference',
      rollout: entry.rollout,
    };
  }
  if (label != null) {
    return { version: requireActive(labelledVersion(entry, label), entry, `label '${label}'`), reason: 'reference' };
  }
  const row = pinnedRow(catalog, id);
  if (row) return { version: requireActive(row, entry, `row '${id}'`), reason: 'reference' };
  return resolveServed(catalog, entry, 'reference');
}

/** Where several unnamed rows make one prompt, the id of each means that row, though the first one's is also its name. */
function pinnedRow({ prompts, rows }: Catalog, id: string): PromptVersion | undefined {
  const row = rows.get(id);
  if (!row?.unnamed) return undefined;
  const isAlone = row.name === id && !prompts.get(id)?.versions.some((other) => other.unnamed && other !== row);
  return isAlone || (row.name !== id && prompts.has(id)) ? undefined : row;
}

/** Tries the agent's default prompt, then a binding to its id, then one to its type. Undefined if there is none. */
export function resolveAgent(catalog: Catalog, query: AgentQuery): Resolution | undefined {
  if (query.defaultPromptTemplateId) return resolveDefault(catalog, query.id, query.defaultPromptTemplateId);
  const bound = (to: Binding): PromptVersion | undefined =>
    (query.tenant && mostSpecific(catalog, query, { ...to, tenant: query.tenant })) || mostSpecific(catalog, query, to);
  const own = bound({ agentId: query.id });
  const version = own ?? (query.type ? bound({ agentType: query.type }) : undefined);
  const entry = version && catalog.prompts.get(version.name);
  return entry && resolveServed(catalog, entry, own ? 'agent' : 'type');
}

function resolveDefault(catalog: Catalog, agentId: string, id: string): Resolution {
  const entry = catalog.prompts.get(id);
  const row = catalog.rows.get(id);
  if (entry && !pinnedRow(catalog, id) && (!row || servedVersion(catalog, entry)))
    return resolveServed(catalog, entry, 'default');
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
  { agentId, agentType, tenant }: Binding,
): PromptVersion | undefined {
  const best = (domain?: string, framework?: string): PromptVersion | undefined =>
    bindings.get(bindingKey({ agentId, agentType, tenant, domain, framework }))?.[0];
  return (
    (domain && framework && best(domain, framework)) ||
    (framework && best(undefined, framework)) ||
    (domain && best(domain)) ||
    best()
  );
}

function resolveServed(catalog: Catalog, entry: PromptEntry, reason: ResolutionReason): Resolution {
  const version = requireActive(servedVersion(catalog, entry), entry, 'live version');
  const byLabel = catalog.label !== undefined && labelledVersion(entry, catalog.label);
  return { version, reason, rollout: byLabel ? undefined : entry.rollout };
}

function requireActive(version: PromptVersion | undefined, { name }: PromptEntry, sought: string): PromptVersion {
  if (version?.active) return version;
  throw new NotFoundError(
    'version',
    version
      ? `Version ${version.version} of '${name}' is inactive. Activate it, or use another version.`
      : `Prompt '${name}' has no ${sought}. \`cuecard log\` shows its versions, and \`cuecard promote\` labels one.`,
  );
}

/** A prompt bound to the agent or to its type. */
export interface Candidate {
  name: string;
  version: number;
  bind: Binding;
  /** Why it was not chosen. Null for the winner. */
  lost: string | null;
}

/** Every prompt that is bound to the agent or its type, the winner first. Unlike resolving, this reads the whole catalog. */
export function explain(catalog: Catalog, query: AgentQuery, winner: Resolution): Candidate[] {
  const candidates = [candidate(winner.version, null)];
  for (const entry of catalog.prompts.values()) {
    const served = servedVersion(catalog, entry);
    const version = served ?? entry.versions.at(-1);
    if (!version?.bind || version === winner.version) continue;
    const { agentId, agentType } = version.bind;
    if (agentId !== query.id && !(agentType && agentType === query.type)) continue;
    const lost = served ? (whyNotEligible(version, query) ?? whyOutranked(version, winner)) : 'it has no live version';
    candidates.push(candidate(version, lost));
  }
  return candidates;
}

function candidate({ name, version, bind = {} }: PromptVersion, lost: string | null): Candidate {
  return { name, version, bind, lost };
}

function whyNotEligible({ active, bind = {} }: PromptVersion, query: AgentQuery): string | undefined {
  if (!active) return 'its live version is inactive';
  if (bind.agentId && bind.agentId !== query.id) return `it is bound to another agent, '${bind.agentId}'`;
  for (const scope of ['tenant', 'domain', 'framework'] as const) {
    if (!bind[scope] || foldScope(bind[scope]) === foldScope(query[scope])) continue;
    return `it is for ${scope} '${bind[scope]}', and the call has ${query[scope] ? `'${query[scope]}'` : 'none'}`;
  }
  return undefined;
}

function whyOutranked(loser: PromptVersion, { version: winner, reason }: Resolution): string {
  if (reason === 'reference') return "the agent's own prompt comes first";
  if (reason === 'default') return "the agent's default prompt comes first";
  if (reason === 'agent' && !loser.bind?.agentId) return `'${winner.name}' is bound to this very agent`;
  if (specificity(winner) > specificity(loser)) return `'${winner.name}' has a more specific scope`;
  if (winner.version !== loser.version) return `'${winner.name}' is as specific, and has a higher version`;
  if (winner.createdAt !== loser.createdAt) return `'${winner.name}' is as specific, and newer`;
  return `'${winner.name}' is as specific and as new, and its id sorts first`;
}

function specificity({ bind }: PromptVersion): number {
  return (bind?.tenant ? 4 : 0) + (bind?.framework ? 2 : 0) + (bind?.domain ? 1 : 0);
}
