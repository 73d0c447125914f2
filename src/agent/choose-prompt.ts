import { type Catalog, numberedVersion, type Resolution, resolveAgent, resolveReference } from '../catalog/index.js';
import { NotFoundError } from '../core/index.js';
import { remember } from '../data/index.js';
import type { PromptVersion } from '../prompt/index.js';
import { assign } from '../rollout/index.js';
import type { SomeAgent } from './agent.js';
import { type Call, idOf } from './call.js';
import { genericPrompt } from './generic-prompt.js';
import type { Asked } from './identify.js';
import type { RunRecord, UsedPrompt } from './run-record.js';

export type FallbackPolicy = 'generic' | 'error';

const genericPrompts = new WeakMap<SomeAgent, PromptVersion>();

/** Resolve, then assign. `anonymous` stands in for a call that names neither a unit nor a session. */
export function pickVersion(
  call: Call,
  asked: Asked,
  { catalog, fallback, anonymous }: { catalog: Catalog; fallback: FallbackPolicy; anonymous?: string },
): { resolution: Resolution; version: PromptVersion; prompt: UsedPrompt } {
  const { unit, sessionId, source = 'live' } = call.options;
  const resolution: Resolution = asked.draft
    ? { version: asked.draft, reason: 'reference' }
    : choosePrompt(catalog, asked, fallback);
  const key = source === 'live' ? (idOf(unit) ?? idOf(sessionId) ?? anonymous) : undefined;
  const { version, arm } = chooseVersion(catalog, resolution, key);
  call.arm = arm;
  call.prompt = { name: version.name, version: version.version, hash: version.hash, reason: resolution.reason };
  return { resolution, version, prompt: call.prompt };
}

/** Which prompt: the reference if there is one, and otherwise the four steps. */
function choosePrompt(catalog: Catalog, { agent, seeker, reference }: Asked, fallback: FallbackPolicy): Resolution {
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
function chooseVersion(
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
