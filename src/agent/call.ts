import type { Catalog, Resolution, Seeker } from '../catalog/index.js';
import { InputError, type Message } from '../core/index.js';
import { own } from '../data/index.js';
import { type Model, NO_USAGE, type Usage } from '../model/index.js';
import { checkReference, type PromptReference, type PromptVersion } from '../prompt/index.js';
import { toMessages } from '../template/index.js';
import { type Context, ownReference, type SomeAgent } from './agent.js';
import { type Assembly, assemble, gatherVariables, type Input, readInput } from './assemble.js';
import { choosePrompt, chooseVersion, type FallbackPolicy, seekerFor } from './choose-prompt.js';
import { effectiveAgent, spellOut } from './effective-agent.js';
import { type Frame, frameFor } from './frame.js';
import type { RunInput, RunOptions, Target } from './run.js';
import { newRunId } from './run-id.js';
import type { Attempt, RunRecord, UsedPrompt } from './run-record.js';

/**
 * One call on its way down the path. Each stage fills in its part, so that whichever stage fails,
 * the run is recorded with all that was known by then.
 */
export interface Call {
  readonly id: string;
  readonly createdAt: number;
  readonly options: RunOptions;
  agentId?: string;
  agent?: SomeAgent;
  reference?: PromptReference;
  prompt?: UsedPrompt;
  arm: RunRecord['rollout'];
  /** The names of the variables sent, used or not. */
  sent: string[];
  frame?: Frame;
  input?: Input;
  history?: readonly Message[];
  /** A copy of what the template read. */
  used?: Record<string, unknown>;
  assembly?: Assembly;
  model?: Model;
  attempts: Attempt[];
  usage: Usage;
  retryCount: number;
}

/** What a call asks for, before anything is looked up in the catalog's prompts. */
export interface Request {
  agent?: SomeAgent;
  reference?: PromptReference;
  draft?: PromptVersion;
  seeker: Seeker;
}

export function startCall(options: RunOptions): Call {
  const createdAt = Date.now();
  return {
    id: newRunId(createdAt),
    createdAt,
    options,
    arm: null,
    sent: [],
    attempts: [],
    usage: NO_USAGE,
    retryCount: 0,
  };
}

/** Finds the agent, and asks it for its own prompt. */
export async function identify(call: Call, target: Target, catalog: Catalog): Promise<Request> {
  const { options } = call;
  if (options.context != null && (typeof options.context !== 'object' || Array.isArray(options.context))) {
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

/** Resolve, then assign. `anonymous` stands in for a call that names neither a unit nor a session. */
export function pickVersion(
  call: Call,
  request: Request,
  { catalog, fallback, anonymous }: { catalog: Catalog; fallback: FallbackPolicy; anonymous?: string },
): { resolution: Resolution; version: PromptVersion; prompt: UsedPrompt } {
  const { unit, sessionId, source = 'live' } = call.options;
  const resolution: Resolution = request.draft
    ? { version: request.draft, reason: 'reference' }
    : choosePrompt(catalog, request, fallback);
  const key = source === 'live' ? (idOf(unit) ?? idOf(sessionId) ?? anonymous) : undefined;
  const { version, arm } = chooseVersion(catalog, resolution, key);
  call.arm = arm;
  call.prompt = { name: version.name, version: version.version, hash: version.hash, reason: resolution.reason };
  return { resolution, version, prompt: call.prompt };
}

/** Untyped callers pass numbers as ids, and an empty string for none. */
export function idOf(value: string | number | null | undefined): string | undefined {
  return value == null || value === '' ? undefined : String(value);
}

export function render(
  call: Call,
  { agent, reference, seeker }: Request,
  { version, input }: { version: PromptVersion; input: RunInput },
): { frame: Frame; assembly: Assembly } {
  const { context, history, inputKey, examples = true } = call.options;
  call.input = readInput(input);
  call.history = history && toMessages(history);
  const frame = frameFor(version, agent, call.options);
  call.frame = frame;
  if (input === undefined && inputKey && !frame.prompt.template.variables.includes(inputKey)) {
    call.input = readInput(own(context, inputKey) as RunInput);
  }
  const values = gatherVariables(frame, { pinned: reference?.variables, context, seeker });
  call.assembly = assemble(frame, { values, input: call.input, history: call.history ?? [], examples });
  call.used = frame.prompt.template.usedValues(values);
  return { frame, assembly: call.assembly };
}
