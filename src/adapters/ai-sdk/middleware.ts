import { type Run, type RunEvent, type RunOptions, UnansweredError } from '../../agent/index.js';
import { CuecardError } from '../../core/index.js';
import { type JsonObject, objectOf, objectsOf } from '../../data/index.js';
import type { AnyTarget, Cuecard } from '../../engine/index.js';
import type { AiSdkModel, Usage } from '../../model/index.js';
import { type AdapterOptions, checkedText, manage, type RunTag, tagOf } from '../managed.js';
import { type Asked, callReader } from './read-call.js';
import { type Exchange, wrappedModel } from './wrapped-model.js';

interface Wrapped {
  params: object;
  model: AiSdkModel;
}

/** Fits `wrapLanguageModel` in AI SDK 6 and 7. */
export interface AiSdkMiddleware {
  readonly specificationVersion: 'v3';
  wrapGenerate<Result>(call: Wrapped & { doGenerate(): PromiseLike<Result> }): Promise<Result>;
  wrapStream<Result>(call: Wrapped & { doStream(): PromiseLike<Result> }): Promise<Result>;
}

/**
 * Puts a managed prompt in front of every call of a model, and records each as a run. A call's own `context`, `unit`,
 * `sessionId`, `domain` and `framework` go in `providerOptions.cuecard`, and never reach the provider.
 */
export function aiSdkMiddleware(cuecard: Cuecard, target: AnyTarget, defaults: AdapterOptions = {}): AiSdkMiddleware {
  const managed = manage(cuecard, target);
  const read = callReader(defaults);

  function begin({ params, model }: Wrapped): { asked: Asked; options: RunOptions; exchange: Exchange } {
    const asked = read(params as JsonObject);
    const exchange: Exchange = {};
    const connect: RunOptions['connect'] = (_, __, origins) => wrappedModel(model, { asked, origins, exchange });
    return { asked, exchange, options: { ...asked.options, model, connect } };
  }

  return {
    specificationVersion: 'v3',

    async wrapGenerate(call) {
      const { asked, options, exchange } = begin(call);
      try {
        const run = await managed.run(asked.input, options);
        return toResult(run, exchange, tagOf(run, options.continues)) as never;
      } catch (error) {
        if (isOwnFinish(error, exchange)) return exchange.result as never;
        throw originalOf(error, exchange, options);
      }
    },

    async wrapStream(call) {
      const { asked, options, exchange } = begin(call);
      const cancelled = new AbortController();
      const signal = options.signal ? AbortSignal.any([options.signal, cancelled.signal]) : cancelled.signal;
      // What has been relayed cannot be taken back, so a reply that the gate turns down ends in an error.
      const parts = relay(managed.stream(asked.input, { ...options, signal, maxReasks: 0 }), exchange, options);
      // A request that fails must reject here, where the SDK retries it.
      await parts.next();
      const stream = new ReadableStream({
        async pull(controller) {
          const { done, value } = await parts.next();
          if (cancelled.signal.aborted) return;
          if (done) controller.close();
          else controller.enqueue(value);
        },
        async cancel(reason) {
          cancelled.abort(reason);
          await parts.return();
        },
      });
      return { ...exchange.result, stream } as never;
    },
  };
}

function toResult(run: Run<unknown>, { result, structured }: Exchange, cuecard: RunTag): JsonObject {
  const isChecked = structured && run.toolCalls.length === 0;
  const parts = objectsOf(result?.content);
  const content = isChecked
    ? [...parts.filter(({ type }) => type !== 'text'), { type: 'text', text: checkedText(run) }]
    : parts;
  return {
    ...tagged(result ?? {}, cuecard),
    content: content.map((part) => (part.type === 'tool-call' ? tagged(part, cuecard) : part)),
    ...(isChecked && { structuredOutputText: undefined }),
    ...(run.retryCount > 0 && { usage: toSdkUsage(run.usage) }),
  };
}

/** Yields nothing once, when the provider has answered, and then its parts. The last waits for the run's verdict. */
async function* relay(
  events: AsyncIterable<RunEvent<unknown>>,
  exchange: Exchange,
  options: RunOptions,
): AsyncGenerator<JsonObject | undefined, void, void> {
  let tag: RunTag | undefined;
  let finish: JsonObject | undefined;
  try {
    for await (const event of events) {
      if (event.type === 'start') tag = tagOf(event, options.continues);
      if (event.type !== 'raw') continue;
      const part = event.frame as JsonObject | undefined;
      if (part?.type === 'finish') finish = tagged(part, tag);
      else yield part?.type === 'tool-call' ? tagged(part, tag) : part;
    }
  } catch (error) {
    if (!exchange.result || options.signal?.aborted) throw originalOf(error, exchange, options);
    if (!isOwnFinish(error, exchange)) {
      yield { type: 'error', error: originalOf(error, exchange, options) };
      finish &&= { ...finish, finishReason: { unified: 'error', raw: objectOf(finish.finishReason).raw } };
    }
  }
  if (finish) yield finish;
}

/** The SDK sends a tool call's metadata back with the call, which is how a later step knows its first run. */
function tagged(part: JsonObject, cuecard: RunTag | undefined): JsonObject {
  return { ...part, providerMetadata: { ...objectOf(part.providerMetadata), cuecard } };
}

/** Plain text that was cut off or refused is a failed run, but the SDK's caller learns of it from `finishReason`. */
function isOwnFinish(error: unknown, { structured }: Exchange): boolean {
  if (structured || !(error instanceof UnansweredError)) return false;
  return !error.attempts.at(-1)?.issues?.some(({ kind }) => kind === 'check');
}

/** The SDK knows its own errors, and decides by them whether to retry. */
function originalOf(error: unknown, { failure }: Exchange, { signal }: RunOptions): unknown {
  if (signal?.aborted) return signal.reason;
  return error instanceof CuecardError && error.code === 'model_timeout' ? error : (failure ?? error);
}

function toSdkUsage(usage: Usage): JsonObject {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens } = usage;
  const less = (total: number | null, ...parts: (number | null)[]): number | undefined =>
    total === null ? undefined : parts.reduce<number>((rest, part) => rest - (part ?? 0), total);
  return {
    inputTokens: {
      total: less(inputTokens),
      noCache: less(inputTokens, cacheReadTokens, cacheWriteTokens),
      cacheRead: less(cacheReadTokens),
      cacheWrite: less(cacheWriteTokens),
    },
    outputTokens: {
      total: less(outputTokens),
      text: less(outputTokens, reasoningTokens),
      reasoning: less(reasoningTokens),
    },
  };
}
