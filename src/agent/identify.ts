import type { Catalog, Seeker } from '../catalog/index.js';
import { InputError } from '../core/index.js';
import { isObject, own } from '../data/index.js';
import { checkReference, type PromptReference, type PromptVersion } from '../prompt/index.js';
import { type Context, ownReference, type SomeAgent } from './agent.js';
import type { Call } from './call.js';
import { effectiveAgent, spellOut } from './effective-agent.js';
import type { RunOptions, Target } from './run.js';

/** What a call asks for, before anything is looked up in the catalog's prompts. */
export interface Asked {
  agent?: SomeAgent;
  reference?: PromptReference;
  draft?: PromptVersion;
  seeker: Seeker;
}

/** Finds the agent, and asks it for its own prompt. */
export async function identify(call: Call, target: Target, catalog: Catalog): Promise<Asked> {
  const { options } = call;
  if (options.context != null && !isObject(options.context)) {
    throw new InputError('`context` must be an object that holds values by name.');
  }
  const { agent: given, prompt, draft } = spellOut(target);
  call.agentId = typeof given === 'string' ? given : given?.id;
  const agent = given === undefined ? undefined : effectiveAgent(catalog, given);
  call.agent = agent;
  if (prompt != null) call.reference = checkReference(prompt);
  else if (agent?.prompt != null && !draft) call.reference = await ownReference(agent, options.context ?? {});

  const seeker = seekerFor(agent, options);
  call.sent = namesIn(options.context ?? {});
  const pinned = call.reference?.variables;
  if (pinned) call.sent = [...new Set([...call.sent, ...namesIn(pinned)])];
  if (seeker.domain !== undefined) noteSent(call, 'domain');
  if (seeker.framework !== undefined) noteSent(call, 'framework');
  return { agent, reference: call.reference, draft, seeker };
}

/** A getter counts without being called: only the variables that the template uses are read. */
function namesIn(values: Context): string[] {
  return Object.keys(values).filter((name) => {
    const property = Object.getOwnPropertyDescriptor(values, name);
    return property?.value !== undefined || property?.get !== undefined;
  });
}

function noteSent({ sent }: Call, name: string): void {
  if (!sent.includes(name)) sent.push(name);
}

/** The call's domain and framework come from its options, else its context, else the agent. */
function seekerFor(agent: SomeAgent | undefined, options: RunOptions): Seeker {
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
