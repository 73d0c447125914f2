import { performance } from 'node:perf_hooks';
import { type Catalog, missingVersion, type WantedVersion } from '../catalog/index.js';
import { AbortedError, CuecardError, InputError, type Message } from '../core/index.js';
import {
  type ForwardedPrompt,
  type ModelChoice,
  type ModelRequest,
  type Models,
  mergeSettings,
  type Pricing,
} from '../model/index.js';
import type { PromptReference, PromptVersion } from '../prompt/index.js';
import { markLiteral } from '../template/internal.js';
import type { ReviewPolicy, RunLimits } from './agent.js';
import { UnansweredError } from './errors.js';
import {
  type AcceptedReply,
  connectFirst,
  hostsPrompts,
  type ModelLoop,
  type RunSteps,
  runModelLoop,
} from './model-loop.js';
import { callerOf, costOf, type EndedRun, endRun, type RunEnding, shadowSetupOf } from './record.js';
import { renderMessages } from './render.js';
import { type FallbackPolicy, readTarget, resolveVersion, unsavedVersion } from './resolve.js';
import { checkCallOptions, limitsFor, type Run, type RunEvent, type RunRequest, type WaitUntil } from './run.js';
import { type RunState, startRun } from './run-state.js';
import { confidenceOf, withUngrounded } from './signals.js';
import { requireToolCode } from './tool.js';

/** What the engine gives the runner. */
export interface Runtime extends RunLimits {
  /** Given a version that the catalog lacks, it reads that from the store first. */
  catalog(missing?: WantedVersion): Catalog | Promise<Catalog>;
  models: Models;
  /** For calls whose agent and prompt name no model. */
  model?: ModelChoice;
  fallback: FallbackPolicy;
  review?: ReviewPolicy;
  price: Pricing;
  /** Queues the run and never throws. It gives a promise only when the call must not return yet. */
  record(run: EndedRun, waitUntil?: WaitUntil): Promise<void> | undefined;
  tracer: Tracer;
  /** Told of what a tool throws. */
  onError?: (error: unknown) => void;
}

/**
 * Called when the call is made. The function that it returns runs `execute`, with a trace if one is wanted. The two
 * are apart because a stream is read later, and perhaps under another span.
 */
export type Tracer = () => (execute: (trace?: RunTrace) => Execution) => Execution;

type Execution = AsyncIterableIterator<RunEvent<unknown>, Run<unknown>, void>;

export interface RunTrace {
  stepsFor(state: RunState): RunSteps;
  end(state: RunState, ending: RunEnding, ended: EndedRun): void;
}

/** Runs a call to its end. */
export async function run(runtime: Runtime, args: RunRequest): Promise<Run<unknown>> {
  checkCallOptions(args.options);
  const traced = runtime.tracer();
  const { value } = await traced((trace) => execute(runtime, args, { trace })).next();
  return value as Run<unknown>;
}

/** Runs a call and yields its events. Nothing happens until the first one is read. */
export function stream(runtime: Runtime, args: RunRequest): AsyncGenerator<RunEvent<unknown>, void, void> {
  return streamEvents(runtime, args, runtime.tracer());
}

async function* streamEvents(
  runtime: Runtime,
  args: RunRequest,
  traced: ReturnType<Tracer>,
): AsyncGenerator<RunEvent<unknown>, void, void> {
  checkCallOptions(args.options);
  yield { type: 'done', run: yield* traced((trace) => execute(runtime, args, { trace, streaming: true })) };
}

/**
 * The path of one call: resolve, assign, render, model, gate, record. It yields events only when streaming.
 * The run is recorded however it ends, even if the reader of a stream stops early.
 */
async function* execute(
  runtime: Runtime,
  args: RunRequest,
  { trace, streaming = false }: { trace?: RunTrace; streaming?: boolean },
): Execution {
  const state = startRun(args.options);
  let result: Run<unknown> | undefined;
  let failure: unknown;
  try {
    const loop = await prepare(runtime, state, { args, streaming });
    const { models, prompt, request } = loop;
    const messages = [...request.messages];
    if (streaming) yield { type: 'start', id: state.id, prompt, model: models.model.id, messages };

    const answer = yield* runModelLoop(loop, trace?.stepsFor(state));
    result = toRun(loop, { answer, messages }, runtime);
    return result;
  } catch (error) {
    if (error instanceof CuecardError) error.runId = state.id;
    if (error instanceof UnansweredError) error.cost = costOf(state, runtime.price);
    failure = error;
    throw error;
  } finally {
    const ending = endingOf(state, { run: result, failure }, runtime);
    const ended = endRun(state, ending);
    const backpressure = runtime.record(ended, args.options.waitUntil);
    trace?.end(state, ending, ended);
    if (backpressure) await backpressure;
  }
}

/** Everything up to the first request. A bad call fails here, before the model is called. */
async function prepare(
  runtime: Runtime,
  state: RunState,
  { args, streaming }: { args: RunRequest; streaming: boolean },
): Promise<ModelLoop> {
  const { target, input, options } = args;
  let catalog = await runtime.catalog();
  const wanted = await readTarget(state, target, catalog);
  const ownModel = options.model ?? wanted.agent?.model;
  const hosted = hostsPrompts(ownModel ?? runtime.model) ? wanted.reference : undefined;
  if (hosted) wanted.draft = unsavedVersion(hosted.id, { template: '' });
  if (!wanted.draft) state.caller = callerOf(state, wanted, runtime);
  const missing = !wanted.draft && missingVersion(catalog, wanted);
  if (missing) catalog = await runtime.catalog(missing);

  const defaultUnit = options.continues ?? state.id;
  const { resolution, version, prompt } = resolveVersion(state, wanted, {
    catalog,
    fallback: runtime.fallback,
    defaultUnit,
  });
  const { prepared, rendered } = renderMessages(state, wanted, { version, input });
  if (options.executeTools !== false) requireToolCode(prepared.toolbox, version.id);

  const models = await connectFirst(
    state,
    ownModel ?? version.model ?? runtime.model,
    (choice) => options.connect?.(choice, version, rendered.origins) ?? runtime.models.get(choice ?? noModel(version)),
  );

  const request: ModelRequest = {
    messages: rendered.messages,
    stable: rendered.stable,
    schema: prepared.gate?.jsonSchema,
    tools: prepared.toolbox?.definitions,
    settings: mergeSettings(prepared.settings, options.settings),
    // A server that hosts prompts would add its own copy to a prompt that was rendered here.
    prompt: hosted
      ? forwardAsGiven(hosted)
      : models.model.hostsPrompts
        ? undefined
        : forwardResolved(version, wanted.reference),
    signal: options.signal,
  };
  const limits = limitsFor(options, state.agent, runtime);
  if (state.arm && resolution.rollout?.shadow) state.shadow = shadowSetupOf(state, limits);
  return { state, prepared, models, prompt, streaming, request, limits, onError: runtime.onError };
}

export function noModel({ name }: PromptVersion): never {
  throw new InputError(
    `No model is set for '${name}'. Give the call, the agent or the prompt a \`model\`, or set CUECARD_MODEL. 'simulated' needs no key.`,
    { code: 'no_model' },
  );
}

/** What the caller gets. `messages` are those that the model was first sent. */
function toRun(
  { state, models: { model }, prompt }: ModelLoop,
  { answer, messages }: { answer: AcceptedReply; messages: Message[] },
  runtime: Runtime,
): Run<unknown> {
  const { reply, repairs } = answer;
  const confidence = confidenceOf(state, answer);
  prompt.version = reply.promptVersion ?? prompt.version;
  return withUngrounded(state, {
    id: state.id,
    output: answer.value,
    text: reply.text,
    json: answer.json,
    prompt,
    model: model.id,
    fallbacks: state.fallbacks,
    simulated: model.simulated ?? false,
    outcome: state.retryCount > 0 ? 'reasked' : repairs.length > 0 ? 'repaired' : 'clean',
    repairs,
    retryCount: state.retryCount,
    attempts: state.attempts,
    messages,
    turns: answer.turns,
    history: markLiteral([...conversationOf(state, messages), ...answer.turns]),
    toolCalls: reply.toolCalls,
    usage: state.usage,
    cost: costOf(state, runtime.price),
    latencyMs: performance.now() - state.startedAt,
    confidence: confidence?.value ?? null,
    confidenceSource: confidence?.source ?? null,
  });
}

/** The history and the input. With no input, the user's turn is the one that the template ends with. */
function conversationOf({ history = [], input }: RunState, sent: readonly Message[]): Message[] {
  const given = input?.messages ?? [];
  // A caller who sends the same system message with every input must not gather copies of it.
  if (given.length > 0) return [...history, ...given.filter(({ role }) => role !== 'system' || history.length === 0)];
  const last = sent.at(-1);
  return last?.role === 'user' && !history.includes(last) ? [...history, last] : [...history];
}

/** With neither a run nor a failure, the caller has stopped reading a stream. */
function endingOf(
  state: RunState,
  { run, failure }: { run?: Run<unknown>; failure: unknown },
  runtime: Runtime,
): RunEnding {
  const { price, review } = runtime;
  if (run) return { run, latencyMs: run.latencyMs, cost: run.cost, price, review };
  const cost = costOf(state, price);
  return { error: failure ?? new AbortedError(), latencyMs: performance.now() - state.startedAt, cost, price, review };
}

function forwardAsGiven({ id, version, label, variables }: PromptReference): ForwardedPrompt {
  return { id, version: version?.toString(), label: label ?? undefined, variables: variables ?? undefined };
}

/** Tells a model which stored version its messages came from. */
function forwardResolved({ name, version }: PromptVersion, reference?: PromptReference): ForwardedPrompt | undefined {
  if (version === 0) return undefined;
  return { id: name, version: String(version), ...(reference?.variables && { variables: reference.variables }) };
}
