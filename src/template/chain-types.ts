/** Options that a chain passes to each of its steps. */
export interface StepOptions {
  signal?: AbortSignal | undefined;
  /** For a stored prompt at the head of the chain: whom the call is for, and in which session. */
  tenant?: string;
  unit?: string;
  sessionId?: string;
  /** How many times in a row a function may return another step. Default: 25. */
  recursionLimit?: number;
  /** LangChain's settings. Cuecard only passes them on, to functions and to LangChain's own steps. */
  configurable?: Record<string, unknown>;
  metadata?: Record<string, unknown>;
  tags?: string[];
  runName?: string;
}

/** Options of `batch`. */
export interface BatchOptions extends StepOptions {
  /** How many inputs are in progress at once. Default: 8. */
  maxConcurrency?: number;
  /** Puts each error in its input's place, instead of throwing the first. */
  returnExceptions?: boolean;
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

/** A step that is a function. If it returns a step, such as a chain, that step is run on the same input. */
export type StepFunction<In, Out> = (input: In, options: StepOptions) => Out | Promise<Out>;

/** One step of a chain. */
export type Step<In, Out, Chunk = Out> = StepFunction<In, Out> | Invocable<In, Out, Chunk>;

/** Steps by name. They run side by side on one input, and give an object of their outputs. */
export type StepMap<In> = Readonly<Record<string, StepFunction<In, unknown> | Pick<Invocable<In, unknown>, 'invoke'>>>;

/** The output of a function step: what it returns, or the output of the step that it returns. */
export type Routed<Out> = Out extends { invoke(...args: never[]): infer Next } ? Awaited<Next> : Out;

export type RoutedChunk<Out> = Out extends Chain<never, unknown, infer Chunk> ? Chunk : Routed<Out>;

export type OutputsOf<Steps> = {
  [Name in keyof Steps]: Steps[Name] extends { invoke(...args: never[]): infer Out } | ((...args: never[]) => infer Out)
    ? Routed<Awaited<Out>>
    : never;
};

/** The type of `pipe`: appends a step. */
export interface Pipe<In, Out> {
  <Next>(step: StepFunction<Out, Next>): Chain<In, Routed<Next>, RoutedChunk<Next>>;
  <Next, Chunk = Next>(step: Invocable<Out, Next, Chunk>): Chain<In, Next, Chunk>;
  <Steps extends StepMap<Out>>(steps: Steps & { invoke?: never }): Chain<In, OutputsOf<Steps>>;
}

/** Steps that run in order, each on the output of the one before. */
export interface Chain<In, Out, Chunk = Out> {
  invoke(input: In, options?: StepOptions): Promise<Out>;
  /** A longer chain; this one is unchanged. */
  pipe: Pipe<In, Out>;
  /** Outputs in the order of the inputs. The first failure aborts the rest, unless `returnExceptions` is set. */
  batch(inputs: readonly In[], options: BatchOptions & { returnExceptions: true }): Promise<(Out | Error)[]>;
  batch(
    inputs: readonly In[],
    options: BatchOptions | undefined,
    more: BatchOptions & { returnExceptions: true },
  ): Promise<(Out | Error)[]>;
  batch(inputs: readonly In[], options?: BatchOptions, more?: BatchOptions): Promise<Out[]>;
  /** Yields pieces if a step can `stream` and all after it can `transform`; otherwise the whole output, once. */
  stream(input: In, options?: StepOptions): AsyncIterable<Chunk>;
  /** The same chain, with defaults for the options of its calls. */
  withConfig(options: Omit<BatchOptions, 'returnExceptions'>): Chain<In, Out, Chunk>;
  /** Tries the fallbacks in order when this chain throws. If all fail, the first error is thrown. */
  withFallbacks(fallbacks: Fallbacks<In, Out> | { fallbacks: Fallbacks<In, Out> }): Chain<In, Out, Chunk>;
  /** Keeps one field of the output, or an object of several. */
  pick<Key extends keyof Out>(key: Key): Chain<In, Out[Key]>;
  pick<Key extends keyof Out>(keys: readonly Key[]): Chain<In, Pick<Out, Key>>;
}

export type Fallbacks<In, Out> = readonly Step<In, Out, unknown>[];
