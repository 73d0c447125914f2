import { AbortedError, CuecardError, type Message, messageOf } from '../core/index.js';
import { defined, objectOf, stringOf, unlessEmpty } from '../data/index.js';
import { hasRefinement } from '../gate/internal.js';
import { checkSettings, type ModelChoice, mergeSettings, type Pricing } from '../model/index.js';
import {
  type Caller,
  type ReviewReason,
  type RunContent,
  type RunRecord,
  type RunSetup,
  tagsAsText,
  withoutContent,
} from '../record/index.js';
import type { ReviewPolicy } from './agent.js';
import { type FallbackPolicy, type PromptRequest, queryFor } from './resolve.js';
import { idOf, type ResolvedLimits, type Run } from './run.js';
import type { RunState } from './run-state.js';
import { groundingOf, sourcesOf } from './signals.js';

/** A run that has ended. The costly part of its record is built by `toRecord`, after the caller has its result. */
export interface EndedRun {
  /** Roughly how many characters it keeps in memory. */
  size: number;
  toRecord(): RunRecord;
}

/** The key of a call's internal option: its run is recorded as under `capture: 'metrics'`. */
export const WITHOUT_CONTENT = Symbol('without content');
/** The key of a call's internal option: its client holds the output to code of its own, as a refinement does. */
export const REFINED_BY_CLIENT = Symbol('refined by client');

export interface RunEnding {
  run?: Run<unknown>;
  error?: unknown;
  latencyMs: number;
  cost: number | null;
  price: Pricing;
  review?: ReviewPolicy;
}

/** Copies now whatever the caller could mutate later, and defers the rest to `toRecord`. */
export function endRun(state: RunState, { run, error, latencyMs, cost, price, review }: RunEnding): EndedRun {
  const { options, agent, prepared } = state;
  const record: RunRecord = {
    id: state.id,
    createdAt: state.createdAt,
    source: options.source ?? 'live',
    environment: state.environment,
    tenant: idOf(options.tenant) ?? null,
    tags: tagsAsText(options.tags),
    agentId: state.agentId ?? null,
    prompt: state.prompt ? { ...state.prompt } : null,
    sessionId: idOf(options.sessionId) ?? null,
    unit: idOf(options.unit) ?? null,
    rollout: state.arm,
    model: state.model?.id ?? null,
    fallbacks: [...state.fallbacks],
    simulated: state.model?.simulated ?? false,
    usage: { ...state.usage },
    cost,
    latencyMs,
    outcome: run?.outcome ?? 'failed',
    repairs: run ? [...run.repairs] : [],
    retryCount: state.retryCount,
    confidence: run?.confidence ?? null,
    confidenceSource: run?.confidenceSource ?? null,
    hallucinationRisk: null,
    specifics: null,
    manualReviewRequired: false,
    reviewReasons: [],
    error: run ? null : describeError(error),
    variableNames: state.variableNames,
    caller: state.caller ?? null,
    content: null,
  };
  if (state.fallbacks.length > 0) record.earlierReplies = earlierRepliesOf(state, price);
  const size = sizeOfRun(state, record);
  if (WITHOUT_CONTENT in options) return { size, toRecord: () => withoutContent(record) };
  const content = contentOf(state, run);
  const outputJson = run?.json !== undefined && prepared?.gate ? JSON.stringify(run.json) : undefined;
  const sources = run ? sourcesOf(state) : [];
  const inputIsJson = state.input?.form === 'json';

  const toRecord = (): RunRecord => {
    if (record.content) return record;
    if (inputIsJson) content.input = JSON.parse(content.input as string);
    if (outputJson !== undefined) content.output = JSON.parse(outputJson);
    record.content = content;
    const grounding = groundingOf(content.output, sources, prepared);
    if (grounding) {
      record.hallucinationRisk = grounding.spans.length > 0 ? 1 : 0;
      record.specifics = grounding.specifics;
      if (grounding.spans.length > 0) content.ungrounded = grounding.spans;
    }
    record.reviewReasons = reviewReasons(record, agent?.review ?? review ?? {});
    record.manualReviewRequired = record.reviewReasons.length > 0;
    return record;
  };
  return { size, toRecord };
}

function contentOf(
  { input, history, usedVariables = {}, attempts, prepared, shadow }: RunState,
  run: Run<unknown> | undefined,
): RunContent {
  const content: RunContent = { variables: usedVariables };
  if (input?.form === 'messages') content.messages = input.messages.map((message) => ({ ...message }));
  else if (input?.messages[0]) content.input = input.messages[0].content;
  if (history?.length) content.history = history.map((message) => ({ ...message }));
  if (run?.json !== undefined && !prepared?.gate) content.output = run.text;
  const plain = run?.outcome === 'clean' && attempts.length === 1 && run.toolCalls.length === 0;
  if (attempts.length > 0 && !plain) content.attempts = [...attempts];
  if (shadow) content.setup = { ...prepared?.setup, shadow };
  else if (prepared?.setup) content.setup = prepared.setup;
  return content;
}

/** Counts rejected replies, ids and variable names too, since any of them can be large. */
function sizeOfRun({ rendered, input, history, attempts }: RunState, record: RunRecord): number {
  let size = (record.unit?.length ?? 0) + (record.sessionId?.length ?? 0) + (record.error?.message.length ?? 0);
  for (const name of record.variableNames) size += name.length;
  for (const { content } of rendered?.messages ?? [...(history ?? []), ...(input?.messages ?? [])])
    size += sizeOf(content);
  for (const { text, toolCalls = [] } of attempts) {
    size += text.length;
    for (const { result } of toolCalls) size += result?.length ?? 0;
  }
  return size;
}

function sizeOf(content: Message['content']): number {
  if (typeof content === 'string') return content.length;
  return content.reduce((sum, part) => sum + (part.type === 'text' ? part.text : part.url).length, 0);
}

function describeError(error: unknown): RunRecord['error'] {
  // Statistics ignore aborts, but a timeout from `AbortSignal.timeout` must count against a slow version.
  if (error instanceof AbortedError && error.cause instanceof Error && error.cause.name === 'TimeoutError') {
    return { code: 'caller_timeout', fault: 'caller', message: "The call ran past its caller's deadline." };
  }
  const { code, fault } = error instanceof CuecardError ? error : ({ code: 'unexpected', fault: 'caller' } as const);
  return { code, fault, message: messageOf(error) };
}

function reviewReasons(run: RunRecord, policy: ReviewPolicy): ReviewReason[] {
  const { confidenceBelow = 0, failed = true, ungrounded, sample = 0, when } = policy;
  const reasons: ReviewReason[] = [];
  if (run.source !== 'live') return reasons;
  if (run.confidence !== null && run.confidence < confidenceBelow) reasons.push('confidence');
  if (failed && run.error?.code === 'invalid_output') reasons.push('failed');
  if (ungrounded && run.hallucinationRisk === 1) reasons.push('ungrounded');
  if (sample > 0 && Math.random() < sample) reasons.push('sample');
  if (when && flaggedBy(when, run)) reasons.push('custom');
  return reasons;
}

function flaggedBy(when: (run: RunRecord) => boolean, run: RunRecord): boolean {
  try {
    return when(run);
  } catch {
    return true;
  }
}

/** Each reply is priced as its own model's. Null if there was none, or the cost of one is unknown. */
export function costOf({ replies }: RunState, price: Pricing): number | null {
  let cost: number | null = null;
  for (const { model, usage, billing } of replies) {
    const amount = price(model, usage, billing);
    if (amount === null) return null;
    cost = (cost ?? 0) + amount;
  }
  return cost;
}

function earlierRepliesOf(state: RunState, price: Pricing): RunRecord['earlierReplies'] {
  return state.replies
    .filter(({ model }) => model !== state.model?.id)
    .map(({ model, usage, billing }) => ({ model, usage, cost: price(model, usage, billing) }));
}

/** What a call brings itself, for the safety check. All that the store would fill in is left out, since a change may alter it. */
export function callerOf(
  { options, variableTypes }: RunState,
  { given, reference }: PromptRequest,
  engine: { model?: ModelChoice; fallback: FallbackPolicy },
): Caller {
  const inCode = typeof given === 'object' ? given : undefined;
  const { tenant, domain, framework } = queryFor(inCode, options);
  return {
    agent: inCode?.id ?? stringOf(given),
    inCode: inCode && true,
    type: inCode?.type,
    defaultPrompt: inCode?.defaultPromptTemplateId,
    prompt: reference?.id,
    version: reference?.version?.toString(),
    label: reference?.label ?? undefined,
    tenant,
    domain,
    framework,
    variables: variableTypes,
    model: options.connect?.model ?? nameOf(options.model ?? inCode?.model),
    defaultModel: nameOf(engine.model),
    ownOutput: options.output !== undefined || inCode?.output != null,
    tools: options.executeTools === false ? undefined : (inCode?.tools.map(({ name }) => name) ?? []),
    noGeneric: engine.fallback === 'error',
  };
}

function nameOf(choice: ModelChoice | undefined): string | undefined {
  if (Array.isArray(choice)) return choice.map(nameOf).join(', ');
  if (choice == null || typeof choice === 'string') return choice;
  const { id, modelId } = objectOf(choice);
  return stringOf(id) ?? stringOf(modelId) ?? 'its own model';
}

/** What a call brought itself, besides its content, so that a shadow's worker can make it again on another version. */
export function shadowSetupOf({ agent, options }: RunState, { maxReasks, prose }: ResolvedLimits): RunSetup['shadow'] {
  if (agent?.checks?.length) return { skip: 'checks_in_code' };
  const ownModel = (options.connect?.model ?? options.model ?? agent?.model) !== undefined;
  const refined =
    REFINED_BY_CLIENT in options ||
    hasRefinement(options.output === undefined ? agent?.output : options.output) ||
    undefined;
  try {
    const added = options.connect?.adds?.();
    if (added?.unrecorded) return { skip: 'client_tools_or_files' };
    const settings = checkSettings(mergeSettings(mergeSettings(agent?.settings, options.settings), added?.settings));
    const copies = structuredClone({ settings: unlessEmpty(settings), signals: agent?.signals });
    return defined({ ownModel, refined, executeTools: options.executeTools, ...copies, maxReasks, prose });
  } catch {
    // They may hold an address or a key, which is never stored.
    return { skip: 'settings_not_kept' };
  }
}
