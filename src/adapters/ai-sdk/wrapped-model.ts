import type { Origins } from '../../agent/index.js';
import { defined, type JsonObject, objectOf, objectsOf } from '../../data/index.js';
import {
  type AiSdkCallOptions,
  type AiSdkModel,
  aiSdk,
  type Model,
  type ModelRequest,
  mergeSettings,
} from '../../model/index.js';
import { inOriginalForm } from '../managed.js';
import type { Asked } from './read-call.js';

/** What the wrapped model last did, in the SDK's own terms, which the SDK's caller is to get unchanged. */
export interface Exchange {
  result?: JsonObject;
  failure?: unknown;
  /** Whether a schema applied. */
  structured?: boolean;
}

/** The SDK's model behind the runner. It is sent the caller's own call, with the prompt's part added. */
export function wrappedModel(
  model: AiSdkModel,
  { asked, origins, exchange }: { asked: Asked; origins: Origins; exchange: Exchange },
): Model {
  const identity = aiSdk.identityOf(model);
  const target = aiSdk.targetOf(model, identity);
  const { params, input, originals } = asked;
  // The caller's leading system text is part of ours, and may have carried a cache marker.
  const opening = originals[input.findIndex(({ role }) => role !== 'system') - 1];

  function prepare(request: ModelRequest): { options: AiSdkCallOptions; nullForAbsent: boolean } {
    const hasFormat = objectOf(params.responseFormat).type === 'json';
    const excluded = params.tools !== undefined && target.family.schemaExcludesTools;
    const stored = { ...request, messages: [], tools: undefined };
    const { options, nullForAbsent } = aiSdk.toCall(stored, target, hasFormat || excluded ? undefined : request.schema);
    const toolNames = new Map<string, string>();
    const prompt = inOriginalForm(request.messages, { read: origins.input, originals }, (message) => ({
      ...aiSdk.toMessage(message, target, toolNames),
      ...(message.role === 'system' && { providerOptions: opening?.providerOptions }),
    }));
    exchange.structured = request.schema !== undefined;
    const merged: JsonObject = {
      ...options,
      ...defined(params),
      prompt,
      tools: params.tools && objectsOf(params.tools).map((tool) => described(tool, request)),
      responseFormat: options.responseFormat ?? params.responseFormat,
      providerOptions: mergeSettings(options as object, { providerOptions: params.providerOptions as never })
        .providerOptions,
      abortSignal: request.signal,
    };
    return { options: merged as unknown as AiSdkCallOptions, nullForAbsent };
  }

  return {
    ...identity,
    async generate(request) {
      const { options, nullForAbsent } = prepare(request);
      try {
        exchange.result = objectOf(await model.doGenerate(options));
      } catch (failure) {
        exchange.failure = failure;
        throw failure;
      }
      return aiSdk.toReply(exchange.result, target, nullForAbsent);
    },
    async *stream(request) {
      const { options, nullForAbsent } = prepare(request);
      try {
        exchange.result = objectOf(await model.doStream?.(options));
        // Tells the middleware that the provider has answered, before it has said anything.
        yield { type: 'raw', frame: undefined };
        const parts = exchange.result.stream as AsyncIterable<JsonObject>;
        yield* aiSdk.readStream(parts, { target, request, nullForAbsent, relay: true });
      } catch (failure) {
        exchange.failure = failure;
        throw failure;
      }
    },
  };
}

/** A stored version's description of a tool wins, so that it can be improved without a deploy. */
function described(tool: JsonObject, { tools }: ModelRequest): JsonObject {
  const description = tools?.find(({ name }) => name === tool.name)?.description;
  return description && tool.type === 'function' ? { ...tool, description } : tool;
}
