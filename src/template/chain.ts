import { allOrAbort } from '../async/index.js';
import { AbortedError, InputError } from '../core/index.js';
import { isObject } from '../data/index.js';
import { describeType } from './values.js';

/** Options that a chain passes to each of its steps. */
export interface StepOptions {
  signal?: AbortSignal;
  /** For a stored prompt at the head of the chain: whom the call is for, and in which session. */
  unit?: string;
  sessionId?: string;
}

/** Options of `batch`. */
export interface BatchOptions extends StepOptions {
  /** How many inputs are in progress at once. Default: 8. */
  maxConcurrency?: number;
}

/** A step that is an object. `Chunk` is what it yields when the chain is streamed. */
export interface Invocable<In, Out, Chunk = Out> {
  invoke(input: In, options?: StepOptions): Out | Promise<Out>;
  /** Gives the output in pieces, from a whole input. */
  stream?(input: In, options?: StepOptions): AsyncIterable<Chunk> | Promise<AsyncIterable<Chunk>>;
  /** Turns the pieces of the step before into pieces of its own, as they arrive. */
  transform?(chunks: AsyncIterable<never>, options?: StepOptions): AsyncIterable<Chunk>;
  /** Gives a step to run in place of this one, when `next` is piped straight after it and can take over its work. */
  before?(next: object): Invocable<In, unknown> | undefined;
}

/** A step that is a function. */
export type StepFunction<In, Out> = (input: In, options: StepOptions) => Out | Promise<Out>;

/** One step of a chain. */
export type Step<In, Out, Chunk = Out> = StepFunction<In, Out> | Invocable<In, Out, Chunk>;

/** Steps by name. They run side by side on one input, and give an object of their outputs. */
export type StepMap<In> = Readonly<Record<string, StepFunction<In, unknown> | Pick<Invocable<In, unknown>, 'invoke'>>>;

export type OutputsOf<Steps> = {
  [Name in keyof Steps]: Steps[Name] extends { invoke(...args: never[]): infer Out } | ((...args: never[]) => infer Out)
    ? Awaited<Out>
    : never;
};

/** The type of `pipe`: appends a step. */
export interface Pipe<In, Out> {
  <Next>(step: StepFunction<Out, Next>): Chain<In, Next>;
  <Next, Chunk = Next>(step: Invocable<Out, Next, Chunk>): Chain<In, Next, Chunk>;
  <Steps extends StepMap<Out>>(steps: Steps & { invoke?: never }): Chain<In, OutputsOf<Steps>>;
}

/** Steps that run in order, each on the output of the one before. */
export interface Chain<In, Out, Chunk = Out> {
  invoke(input: In, options?: StepOptions): Promise<Out>;
  /** A longer chain; this one is unchanged. */
  pipe: Pipe<In, Out>;
  /** Outputs in the order of the inputs. The first failure aborts what is in progress and starts nothing more. */
  batch(inputs: readonly In[], options?: BatchOptions): Promise<Out[]>;
  /** Yields pieces if a step can `stream` and all after it can `transform`; otherwise the whole output, once. */
  stream(input: In, options?: StepOptions): AsyncIterable<Chunk>;
}

type AnyStep = Invocable<unknown, unknown>;

/** Kept so that a chain used as a step streams as if its steps had been piped one by one. */
const stepsOfChain = new WeakMap<object, readonly AnyStep[]>();

/**
 * Starts a chain from a function, from anything with `invoke`, or from an object of steps that run in parallel.
 *
 * @example
 * await chain((text: string) => text.trim()).pipe((text) => text.length).invoke(' hi ');
 */
export function chain<In, Out>(step: StepFunction<In, Out>): Chain<In, Out>;
export function chain<In, Out, Chunk = Out>(step: Invocable<In, Out, Chunk>): Chain<In, Out, Chunk>;
export function chain<In, Steps>(steps: Steps & StepMap<In>): Chain<In, OutputsOf<Steps>>;
export function chain(step: unknown): Chain<unknown, unknown> {
  return chainOf(toSteps(step));
}

function toSteps(step: unknown): readonly AnyStep[] {
  if (typeof step === 'function') return [{ invoke: (input, options = {}) => step(input, options) }];
  if (isObject(step) && typeof step.invoke === 'function')
    return stepsOfChain.get(step) ?? [step as unknown as AnyStep];
  if (isObject(step) && Object.getPrototypeOf(step) === Object.prototype && Object.keys(step).length > 0) {
    return [parallelStep(step)];
  }
  throw new InputError(`A step must be a function or have an invoke method, but this is ${describeType(step)}.`);
}

function parallelStep(steps: object): AnyStep {
  const branches = Object.entries(steps).map(([name, step]) => ({ name, steps: toSteps(step) }));
  return {
    async invoke(input, options = {}) {
      const outputs = await allOrAbort(branches, options.signal, async ({ name, steps }, signal) => [
        name,
        await invokeAll(steps, input, { ...options, signal }),
      ]);
      return Object.fromEntries(outputs);
    },
  };
}

function chainOf(steps: readonly AnyStep[]): Chain<unknown, unknown> {
  const made: Chain<unknown, unknown> = {
    invoke: (input, options = {}) => invokeAll(steps, input, options),
    pipe: ((step: unknown) => chainOf(joined(steps, toSteps(step)))) as Pipe<unknown, unknown>,
    batch: (inputs, options = {}) => batch(steps, inputs, options),
    stream: (input, options = {}) => stream(steps, input, options),
  };
  stepsOfChain.set(made, steps);
  return made;
}

function joined(first: readonly AnyStep[], then: readonly AnyStep[]): AnyStep[] {
  const replacement = then[0] && first.at(-1)?.before?.(then[0]);
  return [...(replacement ? first.with(-1, replacement) : first), ...then];
}

async function invokeAll(steps: readonly AnyStep[], input: unknown, options: StepOptions): Promise<unknown> {
  let value = input;
  for (const step of steps) {
    stopIfAborted(options);
    value = await step.invoke(value, options);
  }
  return value;
}

async function batch(steps: readonly AnyStep[], inputs: readonly unknown[], options: BatchOptions): Promise<unknown[]> {
  const { maxConcurrency = 8, ...rest } = options;
  if (!(maxConcurrency >= 1)) throw new InputError(`maxConcurrency must be at least 1, not ${maxConcurrency}.`);
  const outputs = new Array<unknown>(inputs.length);
  const queue = inputs.entries();
  const workers = Array.from({ length: Math.min(maxConcurrency, inputs.length) });
  await allOrAbort(workers, rest.signal, async (_, signal) => {
    for (const [index, input] of queue) outputs[index] = await invokeAll(steps, input, { ...rest, signal });
  });
  return outputs;
}

async function* stream(steps: readonly AnyStep[], input: unknown, options: StepOptions): AsyncGenerator<unknown> {
  const lastWhole = steps.findLastIndex((step) => !step.transform);
  const head = steps.findIndex((step, index) => index >= lastWhole && step.stream);
  const source = steps[head];
  if (!source?.stream) {
    yield await invokeAll(steps, input, options);
    return;
  }
  const value = await invokeAll(steps.slice(0, head), input, options);
  stopIfAborted(options);
  let chunks = await source.stream(value, options);
  for (const step of steps.slice(head + 1))
    chunks = step.transform?.(chunks as AsyncIterable<never>, options) ?? chunks;
  for await (const chunk of chunks) {
    stopIfAborted(options);
    yield chunk;
  }
}

function stopIfAborted({ signal }: StepOptions): void {
  if (signal?.aborted) throw new AbortedError(signal.reason);
}
