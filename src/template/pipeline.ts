import { AbortedError, InputError } from '../core/index.js';
import { isObject } from '../data/index.js';
import { kindOf } from './values.js';

export interface StepOptions {
  signal?: AbortSignal;
  /** For a stored prompt at the head of the chain: whom the call is for, and in which session. */
  unit?: string;
  sessionId?: string;
}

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

export type StepFunction<In, Out> = (input: In, options: StepOptions) => Out | Promise<Out>;

export type Step<In, Out, Chunk = Out> = StepFunction<In, Out> | Invocable<In, Out, Chunk>;

/** Steps by name. They run side by side on one input, and give an object of their outputs. */
export type StepMap<In> = Readonly<Record<string, StepFunction<In, unknown> | Pick<Invocable<In, unknown>, 'invoke'>>>;

export type OutputsOf<Steps> = {
  [Name in keyof Steps]: Steps[Name] extends { invoke(...args: never[]): infer Out } | ((...args: never[]) => infer Out)
    ? Awaited<Out>
    : never;
};

export interface Pipe<In, Out> {
  <Next>(step: StepFunction<Out, Next>): Chain<In, Next>;
  <Next, Chunk = Next>(step: Invocable<Out, Next, Chunk>): Chain<In, Next, Chunk>;
  <Steps extends StepMap<Out>>(steps: Steps & { invoke?: never }): Chain<In, OutputsOf<Steps>>;
}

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

/** Starts a chain from a function, from anything with `invoke`, or from an object of such steps. */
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
    return [sideBySide(step)];
  }
  throw new InputError(`A step must be a function or have an invoke method, but this is ${kindOf(step)}.`);
}

function sideBySide(steps: object): AnyStep {
  const branches = Object.entries(steps).map(([name, step]) => ({ name, steps: toSteps(step) }));
  return {
    async invoke(input, options = {}) {
      const outputs = await together(branches, options, async ({ name, steps }, own) => [
        name,
        await invokeAll(steps, input, own),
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
  const standIn = then[0] && first.at(-1)?.before?.(then[0]);
  return [...(standIn ? first.with(-1, standIn) : first), ...then];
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
  await together(workers, rest, async (_, own) => {
    for (const [index, input] of queue) outputs[index] = await invokeAll(steps, input, own);
  });
  return outputs;
}

/** Works on every item at once. The first failure aborts the others. */
async function together<Item, Result>(
  items: readonly Item[],
  options: StepOptions,
  work: (item: Item, options: StepOptions) => Promise<Result>,
): Promise<Result[]> {
  const failure = new AbortController();
  const causes = options.signal ? [options.signal, failure.signal] : [failure.signal];
  try {
    // A signal for each item: Node warns when more than ten calls listen to one.
    return await Promise.all(items.map((item) => work(item, { ...options, signal: AbortSignal.any(causes) })));
  } catch (error) {
    failure.abort(error);
    throw error;
  }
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
