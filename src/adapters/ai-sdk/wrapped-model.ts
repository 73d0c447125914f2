import type { Origins } from '../../agent/index.js';
import { defined, type JsonObject, objectOf, objectsOf } from '../../data/index.js';
import {
  type AiSdkModel,
  aiSdkTransport,
  knowAiSdkModel,
  type Model,
  type ModelReply,
  type ModelRequest,
  mergeSettings,
  originalsOf,
  type Plan,
  plannedModel,
  unknownCapabilities,
} from '../../model/index.js';
import type { SdkCall } from './read-call.js';

/** What the wrapped model last did, in the SDK's own terms, which the SDK's caller is to get unchanged. */
export interface SdkOutcome {
  reply?: ModelReply;
  failure?: unknown;
  /** Whether a schema applied. */
  structured?: boolean;
}

/** The SDK's model behind the runner. It is sent the caller's own call, with the prompt's part added. */
export function wrappedModel(
  model: AiSdkModel,
  { call, origins, outcome }: { call: SdkCall; origins: Origins; outcome: SdkOutcome },
): Model {
  const known = knowAiSdkModel(model);
  const { params, input, originals } = call;
  const format = objectOf(params.responseFormat);
  const ownTools = objectsOf(params.tools);
  // The caller's leading system text is part of ours, and may have carried a cache mark.
  const systemOptions = originals[input.findIndex(({ role }) => role !== 'system') - 1]?.providerOptions;
  let stored: ModelRequest['tools'];

  function prepare(request: ModelRequest): ModelRequest {
    outcome.structured = request.schema !== undefined;
    stored = request.tools;
    return {
      ...request,
      stable: systemOptions ? 0 : request.stable,
      originals: originalsOf(origins.input, originals),
      schema: format.type === 'json' && !format.schema ? undefined : request.schema,
      // The call's tools go as they are. The plan only has to know of them.
      tools: ownTools.map(({ name }) => ({ name: String(name), parameters: {}, strict: false })),
    };
  }

  /** A stored version's description of a tool wins, so that it can be improved without a deploy. */
  function described(tool: JsonObject): JsonObject {
    const description = stored?.find(({ name }) => name === tool.name)?.description;
    return description && tool.type === 'function' ? { ...tool, description } : tool;
  }

  function amend(written: JsonObject, plan: Plan): JsonObject {
    const [first] = objectsOf(written.prompt);
    if (systemOptions && first?.role === 'system') first.providerOptions = systemOptions;
    return {
      ...written,
      ...defined(params),
      prompt: written.prompt,
      tools: params.tools && ownTools.map(described),
      responseFormat: format.schema ? plan.schema && format : (written.responseFormat ?? params.responseFormat),
      providerOptions: mergeSettings(written as object, { providerOptions: params.providerOptions as never })
        .providerOptions,
      abortSignal: written.abortSignal,
    };
  }

  // The call's own schema goes as it is too, unless the provider refuses it.
  const asItIs = format.schema ? { adaptSchema: unknownCapabilities('').adaptSchema, schemaExcludesTools: false } : {};
  const planned = plannedModel(
    { ...known, capabilities: { ...known.capabilities, ...asItIs } },
    aiSdkTransport(model, known.id, { amend, relay: true }),
  );
  return {
    ...planned,
    // The SDK lets its caller see that plain text was cut off.
    mayReask: ({ problem }) => outcome.structured === true || problem !== undefined,
    async generate(request) {
      try {
        outcome.reply = await planned.generate(prepare(request));
        return outcome.reply;
      } catch (failure) {
        outcome.failure = failure;
        throw failure;
      }
    },
    async *stream(request) {
      try {
        for await (const event of planned.stream(prepare(request))) {
          if (event.type === 'finish') outcome.reply = event.reply;
          yield event;
        }
      } catch (failure) {
        outcome.failure = failure;
        throw failure;
      }
    },
  };
}
