import type { Binding, PromptVersion } from '../prompt/index.js';
import { type Catalog, servedVersion } from './catalog.js';
import type { AgentQuery, Resolution } from './resolve.js';

/** A prompt bound to the agent or to its type. */
export interface Candidate {
  name: string;
  version: number;
  bind: Binding;
  /** Why it was not chosen. Null for the winner. */
  lost: string | null;
}

/** Every prompt that had a claim on the agent, the winner first. Unlike resolving, this reads the whole catalog. */
export function explain(catalog: Catalog, query: AgentQuery, winner: Resolution): Candidate[] {
  const candidates = [candidate(winner.version, null)];
  for (const entry of catalog.prompts.values()) {
    const served = servedVersion(catalog, entry);
    const version = served ?? entry.versions.at(-1);
    if (!version?.bind || version === winner.version) continue;
    const { agentId, agentType } = version.bind;
    if (agentId !== query.id && !(agentType && agentType === query.type)) continue;
    const lost = served ? (unfit(version, query) ?? outranked(version, winner)) : 'it has no live version';
    candidates.push(candidate(version, lost));
  }
  return candidates;
}

function candidate({ name, version, bind = {} }: PromptVersion, lost: string | null): Candidate {
  return { name, version, bind, lost };
}

function unfit({ active, bind = {} }: PromptVersion, query: AgentQuery): string | undefined {
  if (!active) return 'its live version is inactive';
  if (bind.agentId && bind.agentId !== query.id) return `it is bound to another agent, '${bind.agentId}'`;
  for (const scope of ['domain', 'framework'] as const) {
    if (!bind[scope] || bind[scope] === query[scope]) continue;
    return `it is for ${scope} '${bind[scope]}', and the call has ${query[scope] ? `'${query[scope]}'` : 'none'}`;
  }
  return undefined;
}

function outranked(loser: PromptVersion, { version: winner, reason }: Resolution): string {
  if (reason === 'reference') return "the agent's own prompt comes first";
  if (reason === 'default') return "the agent's default prompt comes first";
  if (reason === 'agent' && !loser.bind?.agentId) return `'${winner.name}' is bound to this very agent`;
  if (specificity(winner) > specificity(loser)) return `'${winner.name}' has a more specific scope`;
  if (winner.version !== loser.version) return `'${winner.name}' is as specific, and has a higher version`;
  if (winner.createdAt !== loser.createdAt) return `'${winner.name}' is as specific, and newer`;
  return `'${winner.name}' is as specific and as new, and its id sorts first`;
}

function specificity({ bind }: PromptVersion): number {
  return (bind?.framework ? 2 : 0) + (bind?.domain ? 1 : 0);
}
