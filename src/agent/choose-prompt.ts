import {
  type Catalog,
  numberedVersion,
  type Resolution,
  resolveAgent,
  resolveReference,
  type Seeker,
} from '../catalog/index.js';
import { NotFoundError } from '../core/index.js';
import { own, remember } from '../data/index.js';
import type { PromptReference, PromptVersion } from '../prompt/index.js';
import { assign } from '../rollout/index.js';
import type { Context, SomeAgent } from './agent.js';
import { genericPrompt } from './generic-prompt.js';
import type { RunOptions } from './run.js';
import type { RunRecord } from './run-record.js';

export type FallbackPolicy = 'generic' | 'error';

const genericPrompts = new WeakMap<SomeAgent, PromptVersion>();

/** The call's domain and framework come from its options, else its context, else the agent. */
export function seekerFor(agent: SomeAgent | undefined, options: RunOptions): Seeker {
  return {
    id: agent?.id ?? '',
    type: agent?.type,
    defaultPromptTemplateId: agent?.defaultPromptTemplateId,
    domain: options.domain ?? scopeIn(options.context, 'domain') ?? agent?.domain,
    framework: options.framework ?? scopeIn(options.context, 'framework') ?? agent?.framework,
  };
}

function scopeIn(context: Context | undefined, key: 'domain' | 'framework'): string | undefined {
  const value = own(context, key);
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

/** Which prompt: the reference if there is one, and otherwise the four steps. */
export function choosePrompt(
  catalog: Catalog,
  call: { agent?: SomeAgent; seeker: Seeker; reference?: PromptReference },
  fallback: FallbackPolicy,
): Resolution {
  const { agent, seeker, reference } = call;
  const resolution = reference ? resolveReference(catalog, reference) : resolveAgent(catalog, seeker);
  if (resolution) return resolution;
  if (!agent || fallback === 'error') {
    throw new NotFoundError(
      'prompt',
      `No stored prompt serves agent '${seeker.id}', and the generic one is switched off. \`cuecard resolve\` shows the candidates.`,
    );
  }
  return { version: remember(genericPrompts, agent, () => genericPrompt(agent)), reason: 'fallback' };
}

/** Which version: the one resolved, unless a rollout gives this unit a challenger. */
export function chooseVersion(
  catalog: Catalog,
  { version, rollout }: Resolution,
  unit: string | undefined,
): { version: PromptVersion; arm: RunRecord['rollout'] } {
  // Plain SQL can change what is live, or deactivate a challenger, before the store has ended the rollout.
  if (!rollout || unit === undefined || rollout.control !== version.version) return { version, arm: null };
  const entry = catalog.prompts.get(version.name);
  const assigned = entry && numberedVersion(entry, assign(rollout, unit));
  if (!assigned?.active) return { version, arm: null };
  return { version: assigned, arm: { id: rollout.id, epoch: rollout.epoch, arm: assigned.version, unit } };
}
