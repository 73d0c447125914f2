import { CuecardError, InputError } from '../core/index.js';
import { type ModelRequest, mergeSettings } from '../model/index.js';
import type { PromptVersion } from '../prompt/index.js';
import { type Call, startCall } from './call.js';
import { pickVersion } from './choose-prompt.js';
import { type Conversation, converse } from './converse.js';
import { unsavedVersion } from './generic-prompt.js';
import { forwardAsGiven, forwardResolved, hostsPrompts } from './hosted-prompt.js';
import { identify } from './identify.js';
import { limitsFor } from './limits.js';
import { endRun } from './record.js';
import { renderCall } from './render.js';
import { endingOf, toRun } from './result.js';
import type { Run, RunEvent } from './run.js';
import type { Job, Runtime } from './runtime.js';
import { requireToolCode } from './tool.js';
import { type RunTrace, traced, UNTRACED } from './tracing.js';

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
  const call = startCall(job.options);
  let result: Run<unknown> | undefined;
  let failure: unknown;
  try {
    const conversation = await prepare(runtime, call, { job, streaming });
    const { model, prompt, request } = conversation;
    const messages = [...request.messages];
    if (streaming) yield { type: 'start', id: call.id, prompt, model: model.id, messages };

    const answer = yield* converse(conversation, trace?.stepsFor(call) ?? UNTRACED);
    result = toRun(conversation, { answer, messages }, runtime);
    return result;
  } catch (error) {
    if (error instanceof CuecardError) error.runId = call.id;
    failure = error;
    throw error;
  } finally {
    const ending = endingOf(call, { run: result, failure }, runtime);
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
  { job, streaming }: { job: Job; streaming: boolean },
): Promise<Conversation> {
  const { target, input, options } = job;
  const catalog = await runtime.catalog();
  const asked = await identify(call, target, catalog);
  const ownModel = options.model ?? asked.agent?.model;
  const hosted = hostsPrompts(ownModel ?? runtime.model) ? asked.reference : undefined;
  if (hosted) asked.draft = unsavedVersion(hosted.id, { template: '' });

  const anonymous = options.continues ?? call.id;
  const { version, prompt } = pickVersion(call, asked, { catalog, fallback: runtime.fallback, anonymous });
  const { frame, assembly } = renderCall(call, asked, { version, input });
  if (options.executeTools !== false) requireToolCode(frame.toolbox, version.id);

  const choice = ownModel ?? version.model ?? runtime.model;
  const model = await (options.connect?.(choice, version, assembly.origins) ??
    runtime.models.get(choice ?? noModel(version)));
  call.model = model;

  const request: ModelRequest = {
    messages: assembly.messages,
    stable: assembly.stable,
    schema: frame.gate?.jsonSchema,
    tools: frame.toolbox?.definitions,
    settings: mergeSettings(frame.settings, options.settings),
    // A server that hosts prompts would add its own copy to a prompt that was rendered here.
    prompt: hosted
      ? forwardAsGiven(hosted)
      : model.hostsPrompts
        ? undefined
        : forwardResolved(version, asked.reference),
    signal: options.signal,
  };
  return { call, frame, model, prompt, streaming, request, limits: limitsFor(call, frame, runtime) };
}

function noModel({ name }: PromptVersion): never {
  throw new InputError(
    `No model is set for '${name}'. Give the call, the agent or the prompt a \`model\`, or set CUECARD_MODEL. 'simulated' needs no key.`,
    { code: 'no_model' },
  );
}
