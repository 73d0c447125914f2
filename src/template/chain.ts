import { allOrAbort } from '../async/index.js';
import { AbortedError, InputError, LimitError } from '../core/index.js';
import { defined, isObject, unlessEmpty } from '../data/index.js';
import type {
  BatchOptions,
  Chain,
  Fallbacks,
  Invocable,
  OutputsOf,
  Routed,
  RoutedChunk,
  StepFunction,
  StepMap,
  StepOptions,
} from './chain-types.js';
import { describeType } from './values.js';

interface AnyStep extends Invocable<unknown, unknown> {
  /** Set for a function, which may return the step to run in its place. */
  route?: StepFunction<unknown, unknown>;
  [STEPS]?: readonly AnyStep[];
}

/** A chain's steps, so that as a step it streams as if they had been piped one by one. A copy of it has none. */
const STEPS = Symbol('steps');

/**
 * Starts a chain from a function, from anything with `invoke`, or from an object of steps that run in parallel.
 *
 * @example
 * await chain((text: string) => text.trim()).pipe((text) => text.length).invoke(' hi ');
 */
export function chain<In, Out>(step: StepFunction<In, Out>): Chain<In, Routed<Out>, RoutedChunk<Out>>;
export function chain<In, Out, Chunk = Out>(step: Invocable<In, Out, Chunk>): Chain<In, Out, Chunk>;
export function chain<In, Steps>(steps: Steps & StepMap<In>): Chain<In, OutputsOf<Steps>>;
export function chain(step: unknown): Chain<unknown, unknown> {
  return chainOf(toSteps(step));
}

function toSteps(step: unknown): readonly AnyStep[] {
  if (typeof step === 'function') return [functionStep(step as StepFunction<unknown, unknown>)];
  if (isStep(step)) return step[STEPS] ?? [step];
  if (isObject(step) && Object.getPrototypeOf(step) === Object.prototype && Object.keys(step).length > 0) {
    return [parallelStep(step)];
  }
  throw new InputError(`A step must be a function or have an invoke method, but this is ${describeType(step)}.`);
}

function isStep(value: unknown): value is AnyStep {
  return isObject(value) && typeof value.invoke === 'function';
}

function functionStep(route: StepFunction<unknown, unknown>): AnyStep {
  return {
    route,
    async invoke(input, options = {}) {
      const result = await route(input, options);
      return isStep(result) ? result.invoke(input, oneLevelDeeper(options)) : result;
    },
  };
}

function oneLevelDeeper({ recursionLimit = 25, ...options }: StepOptions): StepOptions {
  if (recursionLimit >= 1) return { ...options, recursionLimit: recursionLimit - 1 };
  throw new LimitError('Function steps keep returning other steps. End the recursion, or raise recursionLimit.');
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

function chainOf(steps: readonly AnyStep[], { maxConcurrency }: BatchOptions = {}): Chain<unknown, unknown> {
  const made = {
    invoke: (input: unknown, options = {}) => invokeAll(steps, input, options),
    pipe: (step: unknown) => chainOf(joined(steps, toSteps(step))),
    batch: (inputs: unknown[], options = {}, more = {}) =>
      batch(steps, inputs, { maxConcurrency, ...more, ...options }),
    stream: (input: unknown, options = {}) => streamSteps(steps, input, options),
    withConfig: (config: BatchOptions) =>
      chainOf(
        steps.map((step) => configured(step, config)),
        { maxConcurrency, ...config },
      ),
    withFallbacks(given: Fallbacks<unknown, unknown> | { fallbacks: Fallbacks<unknown, unknown> }) {
      const fallbacks = 'fallbacks' in given ? given.fallbacks : given;
      return chainOf([fallbackStep([steps, ...fallbacks.map(toSteps)])]);
    },
    pick: (keys: string | string[]) => chainOf([...steps, pickStep(keys)]),
  };
  Object.defineProperty(made, STEPS, { value: steps });
  return made as unknown as Chain<unknown, unknown>;
}

/** The call's own options win over `config`, and either one's signal aborts. */
function configured(step: AnyStep, config: StepOptions): AnyStep {
  const merged = (options: StepOptions = {}): StepOptions => ({
    ...config,
    ...defined(options),
    ...(config.signal && options.signal && { signal: AbortSignal.any([config.signal, options.signal]) }),
  });
  const bind =
    <In, Out>(method: (input: In, options: StepOptions) => Out) =>
    (input: In, options?: StepOptions): Out => {
      const all = merged(options);
      stopIfAborted(all);
      return method.call(step, input, all);
    };
  const { invoke, stream, transform, route } = step;
  function before(next: object): AnyStep | undefined {
    const replacement = step.before?.(next);
    return replacement && configured(replacement, config);
  }
  // The step that a function returns needs the options too, so the function streams through `stream`.
  const routed = route && ((input: unknown, options: StepOptions) => streamSteps([step], input, options));
  const pieces = routed ?? stream;
  return { invoke: bind(invoke), stream: pieces && bind(pieces), transform: transform && bind(transform), before };
}

function fallbackStep(alternatives: readonly (readonly AnyStep[])[]): AnyStep {
  async function firstSuccess<Result>(
    options: StepOptions,
    attempt: (steps: readonly AnyStep[]) => Promise<Result>,
  ): Promise<Result> {
    const errors: unknown[] = [];
    for (const steps of alternatives) {
      try {
        return await attempt(steps);
      } catch (error) {
        stopIfAborted(options);
        errors.push(error);
      }
    }
    throw errors[0];
  }
  return {
    before: (next) => fallbackStep(alternatives.map((steps) => joined(steps, [next as AnyStep]).slice(0, -1))),
    invoke: (input, options = {}) => firstSuccess(options, (steps) => invokeAll(steps, input, options)),
    // Once a piece has been yielded it cannot be taken back, so a later failure is not recovered.
    async *stream(input, options = {}) {
      const { first, rest } = await firstSuccess(options, async (steps) => {
        const rest = streamSteps(steps, input, options);
        return { first: await rest.next(), rest };
      });
      try {
        if (!first.done) yield first.value;
        yield* rest;
      } finally {
        await rest.return(undefined);
      }
    },
  };
}

function pickStep(keys: string | readonly string[]): AnyStep {
  function invoke(value: unknown): unknown {
    if (typeof value !== 'object' || value === null)
      throw new InputError(`pick needs an object, but got ${describeType(value)}.`);
    if (typeof keys === 'string') return Reflect.get(value, keys);
    return unlessEmpty(defined(Object.fromEntries(keys.map((key) => [key, Reflect.get(value, key)]))));
  }
  return {
    invoke,
    async *transform(chunks) {
      for await (const chunk of chunks) {
        const picked = invoke(chunk);
        if (picked !== undefined) yield picked;
      }
    },
  };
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
  const { maxConcurrency = 8, returnExceptions, ...rest } = options;
  if (!(maxConcurrency >= 1)) throw new InputError(`maxConcurrency must be at least 1, not ${maxConcurrency}.`);
  const outputs = new Array<unknown>(inputs.length);
  const queue = inputs.entries();
  const workers = Array.from({ length: Math.min(maxConcurrency, inputs.length) });
  await allOrAbort(workers, rest.signal, async (_, signal) => {
    for (const [index, input] of queue) {
      outputs[index] = await invokeAll(steps, input, { ...rest, signal }).catch((error) => {
        if (!returnExceptions || signal.aborted) throw error;
        return error;
      });
    }
  });
  return outputs;
}

async function* streamSteps(steps: readonly AnyStep[], input: unknown, options: StepOptions): AsyncGenerator<unknown> {
  const lastWhole = steps.findLastIndex((step) => !step.transform);
  const route = steps[lastWhole]?.route;
  if (route) {
    const value = await invokeAll(steps.slice(0, lastWhole), input, options);
    stopIfAborted(options);
    const [result, rest] = [await route(value, options), steps.slice(lastWhole + 1)];
    if (isStep(result)) yield* streamSteps([...toSteps(result), ...rest], value, oneLevelDeeper(options));
    else yield* streamSteps(rest, result, options);
    return;
  }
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
