import { performance } from 'node:perf_hooks';
import type { Catalog } from '../catalog/index.js';
import { AbortedError, CuecardError, InputError } from '../core/index.js';
import { type ForwardedPrompt, type ModelChoice, type Models, mergeSettings, type Usage } from '../model/index.js';
import type { PromptReference, PromptVersion } from '../prompt/index.js';
import type { RunLimits } from './agent.js';
import { type Call, identify, pickVersion, type Request, render, startCall } from './call.js';
import type { FallbackPolicy } from './choose-prompt.js';
import { confidenceOf } from './confidence.js';
import { type Conversation, converse } from './converse.js';
import { unsavedVersion } from './generic-prompt.js';
import { type EndedRun, endRun } from './record.js';
import type { ReviewPolicy } from './review.js';
import type { Run, RunEvent, RunInput, RunOptions, Target, WaitUntil } from './run.js';
import type { UsedPrompt } from './run-record.js';
import { type RunTrace, type TraceContent, traced, UNTRACED } from './tracing.js';

/** What the engine gives the runner. */
export interface Runtime extends RunLimits {
  catalog(): Catalog | Promise<Catalog>;
  models: Models;
  /** For calls whose agent and prompt name no model. */
  model?: ModelChoice;
  fallback: FallbackPolicy;
  review?: ReviewPolicy;
  price(model: string, usage: Usage): number | null;
  /** Queues the run and never throws. It gives a promise only when the call must not return yet. */
  record(run: EndedRun, waitUntil?: WaitUntil): Promise<void> | undefined;
  traceContent?: TraceContent;
}

export interface Job {
  target: Target;
  input: RunInput;
  options: RunOptions;
}

export async function run(runtime: Runtime, job: Job): Promise<Run<unknown>> {
  const { value } = await traced(runtime.traceContent, (trace) => execute(runtime, job, { trace })).next();
  return value as Run<unknown>;
}

export function stream(runtime: Runtime, job: Job): AsyncGenerator<RunEvent<unknown>, void, void> {
  const events = traced(runtime.traceContent, (trace) => execute(runtime, job, { trace, streaming: true }));
  return (async function* () {
    yield { type: 'done', run: yield* events };
  })();
}

/**
 * The path of one call: resolve, assign, render, model, gate, record. Unless streaming it yields nothing, so its
 * first step is its result. However it ends, a reader who stops early included, the run is recorded.
 */
async function* execute(
  runtime: Runtime,
  job: Job,
  { trace, streaming = false }: { trace?: RunTrace; streaming?: boolean },
): AsyncGenerator<RunEvent<unknown>, Run<unknown>, void> {
  const startedAt = performance.now();
  const call = startCall(job.options);
  const price = (): number | null => (call.model ? runtime.price(call.model.id, call.usage) : null);
  let result: Run<unknown> | undefined;
  let failure: unknown;
  try {
    const conversation = await prepare(runtime, call, job, streaming);
    const { model, prompt } = conversation;
    const messages = [...conversation.request.messages];
    if (streaming) yield { type: 'start', id: call.id, prompt, model: model.id, messages };

    const answer = yield* converse(conversation, trace?.stepsFor(call) ?? UNTRACED);
    const { reply, repairs, turns } = answer;
    const confidence = confidenceOf(call, answer);
    prompt.version = reply.promptVersion ?? prompt.version;
    result = {
      id: call.id,
      output: answer.value,
      text: reply.text,
      json: answer.json,
      prompt,
      model: model.id,
      simulated: model.simulated ?? false,
      outcome: call.retryCount > 0 ? 'reasked' : repairs.length > 0 ? 'repaired' : 'clean',
      repairs,
      retryCount: call.retryCount,
      attempts: call.attempts,
      messages,
      turns,
      toolCalls: reply.toolCalls,
      usage: call.usage,
      cost: price(),
      latencyMs: performance.now() - startedAt,
      confidence: confidence?.value ?? null,
      confidenceSource: confidence?.source ?? null,
    };
    return result;
  } catch (error) {
    if (error instanceof CuecardError) error.runId = call.id;
    failure = error;
    throw error;
  } finally {
    const { review } = runtime;
    const ending = result
      ? { run: result, latencyMs: result.latencyMs, cost: result.cost, review }
      : { error: failure ?? new AbortedError(), latencyMs: performance.now() - startedAt, cost: price(), review };
    const ended = endRun(call, ending);
    const turn = runtime.record(ended, job.options.waitUntil);
    trace?.end(call, ending, ended);
    if (turn) await turn;
  }
}

/** Everything up to the first request. Whatever is wrong with the call is found here, before anything is paid for. */
async function prepare(
  runtime: Runtime,
  call: Call,
  { target, input, options }: Job,
  streaming: boolean,
): Promise<Conversation & { prompt: UsedPrompt }> {
  const catalog = await runtime.catalog();
  const asked = await identify(call, target, catalog);
  const { agent, reference } = asked;
  const ownModel = options.model ?? agent?.model;
  const hosted = reference && hostsPrompts(ownModel ?? runtime.model) ? reference : undefined;
  const request: Request = hosted ? { ...asked, draft: unsavedVersion(hosted.id, { template: '' }) } : asked;

  const anonymous = options.continues ?? call.id;
  const { version, prompt } = pickVersion(call, request, { catalog, fallback: runtime.fallback, anonymous });
  const { frame, assembly } = render(call, request, { version, input });
  if (options.executeTools !== false) {
    for (const [name, { code }] of frame.toolbox?.byName ?? []) if (!code) throw missingTool(name, version);
  }

  const choice = ownModel ?? version.model ?? runtime.model;
  const model = await (options.connect?.(choice, version, assembly.origins) ??
    runtime.models.get(choice ?? noModel(version)));
  call.model = model;
  const reasks = frame.gate !== undefined || options.reaskText !== false;
  return {
    call,
    frame,
    model,
    prompt,
    streaming,
    request: {
      messages: assembly.messages,
      stable: assembly.stable,
      schema: frame.gate?.jsonSchema,
      tools: frame.toolbox?.definitions,
      settings: options.settings ? mergeSettings(frame.settings, options.settings) : frame.settings,
      // A server that hosts prompts would add its own copy to a prompt that was rendered here.
      prompt: hosted ? forwardAsGiven(hosted) : model.hostsPrompts ? undefined : forwardResolved(version, reference),
      signal: options.signal,
    },
    limits: {
      maxReasks: reasks ? bound('maxReasks', options.maxReasks ?? agent?.maxReasks ?? runtime.maxReasks ?? 2) : 0,
      maxToolRounds: bound(
        'maxToolRounds',
        options.maxToolRounds ?? agent?.maxToolRounds ?? runtime.maxToolRounds ?? 10,
      ),
      timeoutMs: options.timeoutMs ?? agent?.timeoutMs ?? runtime.timeoutMs,
      maxRetries: options.maxRetries ?? agent?.maxRetries ?? runtime.maxRetries,
    },
  };
}

/** NaN, as from a setting that is not set, would never be reached, and the model would be paid without end. */
function bound(name: keyof RunLimits, count: number): number {
  if (count >= 0) return count;
  throw new InputError(`\`${name}\` must be a number, 0 or more, not ${count}.`);
}

function hostsPrompts(choice: ModelChoice | undefined): boolean {
  return typeof choice === 'object' && 'hostsPrompts' in choice && choice.hostsPrompts === true;
}

function forwardAsGiven({ id, version, label, variables }: PromptReference): ForwardedPrompt {
  return { id, version: version?.toString(), label: label ?? undefined, variables: variables ?? undefined };
}

function forwardResolved({ name, version }: PromptVersion, reference?: PromptReference): ForwardedPrompt | undefined {
  if (version === 0) return undefined;
  const forwarded: ForwardedPrompt = { id: name, version: String(version) };
  if (reference?.variables) forwarded.variables = reference.variables;
  return forwarded;
}

function missingTool(name: string, version: PromptVersion): InputError {
  return new InputError(
    `Prompt '${version.id}' describes the tool '${name}', but no code supplies it. Add it to the agent's \`tools\`, or pass \`executeTools: false\` to get the calls back.`,
    { code: 'tool_not_supplied' },
  );
}

function noModel({ name }: PromptVersion): never {
  throw new InputError(
    `No model is set for '${name}'. Give the call, the agent or the prompt a \`model\`, or set CUECARD_MODEL. 'simulated' needs no key.`,
    { code: 'no_model' },
  );
}
