import type { Context, Rendered, Run, RunEvent, RunInput, RunOptions } from '../agent/index.js';
import { CALLER_OPTIONS, InputError, refuseMisspelt } from '../core/index.js';
import { isObject } from '../data/index.js';
import { checkReference, type PromptReference, parseRef } from '../prompt/index.js';
import { type Chain, chain, type Invocable, type PromptValue, type StepOptions } from '../template/index.js';
import { promptValue } from '../template/internal.js';

/** A call whose prompt and input are chosen. The model step adds its own options, and makes it. */
export interface PendingCall {
  run(options: RunOptions): Promise<Run<unknown>>;
  stream(options: RunOptions): AsyncIterable<RunEvent<unknown>>;
}

/** The part of an engine that a chain needs. */
export interface ChainEngine {
  render(target: { prompt: PromptReference }, input: RunInput, options: RunOptions): Promise<Rendered>;
  run(target: { prompt: PromptReference }, input: RunInput, options: RunOptions): Promise<Run<unknown>>;
  stream(target: { prompt: PromptReference }, input: RunInput, options: RunOptions): AsyncIterable<RunEvent<unknown>>;
}

const pendingCalls = new WeakMap<object, PendingCall>();

/** The call that a stored prompt attached to its output. It goes through the engine, so it is checked and recorded. */
export function pendingCallOf(value: unknown): PendingCall | undefined {
  return typeof value === 'object' && value !== null ? pendingCalls.get(value) : undefined;
}

const modelSteps = new WeakSet<object>();

/** Marks a step as a model, so that a stored prompt piped into it leaves rendering to the run. */
export function modelChain<In, Out, Chunk>(step: Invocable<In, Out, Chunk>): Chain<In, Out, Chunk> {
  modelSteps.add(step);
  return chain(step);
}

/** The head of a chain. It takes the variables; one called `input` that the template lacks is the user's turn. */
export function storedPrompt(
  engine: ChainEngine,
  ref: string | PromptReference,
  misplaced?: unknown,
): Chain<Context | string, PromptValue> {
  if (isObject(misplaced)) throw new InputError("`prompt` takes no options. Write 'name@2', or { id, version }.");
  const target = { prompt: typeof ref === 'string' ? parseRef(ref) : checkReference(ref) };

  function withCall<Value extends object>(value: Value, own: RunOptions): Value {
    pendingCalls.set(value, {
      run: (options) => engine.run(target, undefined, { ...options, ...own }),
      stream: (options) => engine.stream(target, undefined, { ...options, ...own }),
    });
    return value;
  }

  // Before a model, rendering is left to the run, so that a failure to render is recorded against the version.
  const deferred = { invoke: (given: Context | string, step?: StepOptions) => withCall({}, optionsFor(given, step)) };
  return chain<Context | string, PromptValue>({
    async invoke(given, step) {
      const own = optionsFor(given, step);
      return withCall(promptValue((await engine.render(target, undefined, own)).messages), own);
    },
    before: (next) => (modelSteps.has(next) ? deferred : undefined),
  });
}

function optionsFor(given: Context | string, step: StepOptions = {}): RunOptions {
  refuseMisspelt(step, 'a chain', CALLER_OPTIONS);
  const { tenant, unit, sessionId } = step;
  return { context: typeof given === 'string' ? { input: given } : given, tenant, unit, sessionId, inputKey: 'input' };
}
