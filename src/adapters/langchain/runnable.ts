import { isRecord } from '../../data/index.js';
import { chain, type Step } from '../../template/index.js';

/** The part of LangChain's `RunnableConfig` that is read here. The rest is passed on. */
export interface LangChainConfig {
  signal?: AbortSignal;
  maxConcurrency?: number;
  tags?: string[];
  configurable?: Record<string, unknown>;
  /** LangGraph names the running node here, as `langgraph_node`. */
  metadata?: Record<string, unknown>;
  /** LangGraph's runtime context. */
  context?: unknown;
}

type Configs = LangChainConfig | LangChainConfig[];
type Next<In, Out> = { invoke(input: In): Promise<Out> } | ((input: In) => Out | Promise<Out>);

/** LangChain's `RunnableInterface`, with `pipe`. It can stand anywhere in a LangChain sequence, map or graph. */
export interface LangChainRunnable<In, Out> {
  lc_serializable: boolean;
  readonly lc_id: string[];
  getName(suffix?: string): string;
  invoke(input: In, config?: LangChainConfig): Promise<Out>;
  batch(inputs: In[], config?: Configs, options?: { returnExceptions?: false }): Promise<Out[]>;
  batch(inputs: In[], config?: Configs, options?: { returnExceptions?: boolean }): Promise<(Out | Error)[]>;
  stream(input: In, config?: LangChainConfig): Promise<ReadableStream<Out> & AsyncGenerator<Out>>;
  transform(inputs: AsyncIterable<In>, config?: LangChainConfig): AsyncGenerator<Out>;
  pipe<Piped>(next: Next<Out, Piped>): LangChainRunnable<In, Piped>;
}

export interface Core<In, Out> {
  invoke(input: In, config?: LangChainConfig): Promise<Out>;
  stream(input: In, config?: LangChainConfig): AsyncIterable<Out>;
}

/** LangChain knows a runnable by its `lc_runnable`, so one can be made without LangChain's classes. */
export function toRunnable<In, Out>(core: Core<In, Out>): LangChainRunnable<In, Out> {
  const runnable = {
    lc_runnable: true,
    lc_serializable: false,
    lc_id: ['cuecard', 'Cuecard'],
    getName: (suffix = '') => `Cuecard${suffix}`,
    _concatOutputChunks: joinChunks,
    invoke: core.invoke,

    batch(inputs: In[], configs: Configs = {}, { returnExceptions = false } = {}) {
      const configAt = (index: number): LangChainConfig | undefined =>
        Array.isArray(configs) ? configs[index] : configs;
      const invokeAt = (index: number): Promise<unknown> =>
        core
          .invoke(inputs[index] as In, configAt(index))
          .catch((error) => (returnExceptions ? error : Promise.reject(error)));
      return chain(invokeAt).batch([...inputs.keys()], { maxConcurrency: configAt(0)?.maxConcurrency });
    },

    async stream(input: In, config?: LangChainConfig) {
      const stream = ReadableStream.from(core.stream(input, config));
      let reader: AsyncIterator<Out> | undefined;
      const read = (): AsyncIterator<Out> => {
        reader ??= stream.values();
        return reader;
      };
      return Object.assign(stream, { next: () => read().next(), return: () => read().return?.() });
    },

    async *transform(inputs: AsyncIterable<In>, config?: LangChainConfig) {
      let whole: unknown;
      for await (const piece of inputs) whole = joinChunks(whole, piece);
      yield* core.stream(whole as In, config);
    },

    pipe: (next: unknown) =>
      toRunnable(chain(core).pipe(next as Step<Out, unknown> & { invoke: never }) as Core<In, unknown>),
  };
  return runnable as unknown as LangChainRunnable<In, Out>;
}

/** The whole of two streamed pieces, as LangChain has it: text, lists and message chunks join, and maps join by key. */
export function joinChunks(first: unknown, second: unknown): unknown {
  const joinable = first as { concat?(more: unknown): unknown } | undefined;
  if (typeof joinable?.concat === 'function') return joinable.concat(second);
  if (!isRecord(first) || !isRecord(second)) return second;
  const joined = Object.entries(second).map(([key, piece]) => [
    key,
    Object.hasOwn(first, key) ? joinChunks(first[key], piece) : piece,
  ]);
  return { ...first, ...Object.fromEntries(joined) };
}
