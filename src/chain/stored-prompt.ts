import type { Context, Rendered, Run, RunEvent, RunInput, RunOptions } from '../agent/index.js';
import { checkReference, type PromptReference, parseRef } from '../prompt/index.js';
import { type Chain, chain, type PromptValue, promptValue, type StepOptions } from '../template/index.js';

/** A call that is ready but for its last options. */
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

const callsBehind = new WeakMap<object, PendingCall>();

/** The engine's call behind a stored prompt's value. Going through it gives a run the gate, rollouts and a record. */
export function callBehind(value: unknown): PendingCall | undefined {
  return typeof value === 'object' && value !== null ? callsBehind.get(value) : undefined;
}

/** The head of a chain. It takes the variables; one called `input` that the template lacks is the user's turn. */
export function storedPrompt(engine: ChainEngine, ref: string | PromptReference): Chain<Context | string, PromptValue> {
  const target = { prompt: typeof ref === 'string' ? parseRef(ref) : checkReference(ref) };

  return chain(async (given: Context | string, { unit, sessionId }: StepOptions) => {
    const context = typeof given === 'string' ? { input: given } : given;
    const own = { context, unit, sessionId, inputKey: 'input' };
    const value = promptValue((await engine.render(target, undefined, own)).messages);
    callsBehind.set(value, {
      run: (options) => engine.run(target, undefined, { ...options, ...own }),
      stream: (options) => engine.stream(target, undefined, { ...options, ...own }),
    });
    return value;
  });
}
