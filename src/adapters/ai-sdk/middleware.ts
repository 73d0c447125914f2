import { type Run, type RunEvent, type RunOptions, UnansweredError } from '../../agent/index.js';
import { CuecardError } from '../../core/index.js';
import { type JsonObject, objectOf, objectsOf } from '../../data/index.js';
import type { AnyTarget, Cuecard } from '../../engine/index.js';
import type { AiSdkModel, Usage } from '../../model/index.js';
import { type AdapterOptions, checkedText, type RunTag, tagOf } from '../managed.js';
import { addedBy, callReader, type SdkCall } from './read-call.js';
import { type SdkOutcome, wrappedModel } from './wrapped-model.js';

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
 * `sessionId`, `tags` and scopes go in `providerOptions.cuecard`, and never reach the provider.
 *
 * @example
 * const middleware = aiSdkMiddleware(cuecard, { prompt: { id: 'support' } });
 * const model = wrapLanguageModel({ model: openai('gpt-5.6'), middleware });
 */
export function aiSdkMiddleware(cuecard: Cuecard, target: AnyTarget, defaults: AdapterOptions = {}): AiSdkMiddleware {
  const read = callReader(defaults);

  function begin({ params, model }: Wrapped): { call: SdkCall; options: RunOptions; outcome: SdkOutcome } {
    const call = read(params as JsonObject);
    const outcome: SdkOutcome = {};
    const connect: RunOptions['connect'] = (_, __, origins) => wrappedModel(model, { call, origins, outcome });
    connect.adds = () => addedBy(call);
    return { call, outcome, options: { ...call.options, model, connect } };
  }

  return {
    specificationVersion: 'v3',

    async wrapGenerate(wrapped) {
      const { call, options, outcome } = begin(wrapped);
      try {
        const run = await cuecard.run(target, call.input, options);
        return toResult(run, outcome, tagOf(run, options.continues)) as never;
      } catch (error) {
        if (isOwnFinish(error, outcome)) return outcome.reply?.raw as never;
        throw originalOf(error, outcome, options);
      }
    },

    async wrapStream(wrapped) {
      const { call, options, outcome } = begin(wrapped);
      const cancelled = new AbortController();
      const signal = options.signal ? AbortSignal.any([options.signal, cancelled.signal]) : cancelled.signal;
      // What has been relayed cannot be taken back, so a reply that the gate turns down ends in an error.
      const parts = relay(cuecard.stream(target, call.input, { ...options, signal, maxReasks: 0 }), outcome, options);
      // A request that fails must reject here, where the SDK retries it.
      const { value: result } = await parts.next();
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
      return { ...result, stream } as never;
    },
  };
}

function toResult(run: Run<unknown>, { reply, structured }: SdkOutcome, cuecard: RunTag): JsonObject {
  const result = reply?.raw ?? {};
  const isChecked = structured && run.toolCalls.length === 0;
  const parts = objectsOf(result.content);
  const content = isChecked
    ? [...parts.filter(({ type }) => type !== 'text'), { type: 'text', text: checkedText(run) }]
    : parts;
  return {
    ...tagged(result, cuecard),
    content: content.map((part) => (part.type === 'tool-call' ? tagged(part, cuecard) : part)),
    ...(isChecked && { structuredOutputText: undefined }),
    ...(run.retryCount > 0 && { usage: toSdkUsage(run.usage) }),
  };
}

/** Yields the result of `doStream` when the provider has answered, and then its parts. The last waits for the run's verdict. */
async function* relay(
  events: AsyncIterable<RunEvent<unknown>>,
  outcome: SdkOutcome,
  options: RunOptions,
): AsyncGenerator<JsonObject, void, void> {
  let tag: RunTag | undefined;
  let finish: JsonObject | undefined;
  let answered = false;
  try {
    for await (const event of events) {
      if (event.type === 'start') tag = tagOf(event, options.continues);
      if (event.type !== 'raw') continue;
      const part = event.frame as JsonObject;
      answered = true;
      if (part.type === 'finish') finish = tagged(part, tag);
      else yield part.type === 'tool-call' ? tagged(part, tag) : part;
    }
  } catch (error) {
    if (!answered || options.signal?.aborted) throw originalOf(error, outcome, options);
    if (!isOwnFinish(error, outcome)) {
      yield { type: 'error', error: originalOf(error, outcome, options) };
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
function isOwnFinish(error: unknown, { structured, reply }: SdkOutcome): boolean {
  if (structured || reply?.problem || !(error instanceof UnansweredError)) return false;
  return !error.attempts.at(-1)?.issues?.some(({ kind }) => kind === 'check');
}

/** The SDK knows its own errors, and decides by them whether to retry. */
function originalOf(error: unknown, { failure }: SdkOutcome, { signal }: RunOptions): unknown {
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
