import type { Origins } from '../../agent/index.js';
import type { AssistantTurn, Message } from '../../core/index.js';
import { type JsonObject, objectOf, objectsOf, parseJson, stringOf } from '../../data/index.js';
import {
  type Model,
  type ModelReply,
  type ModelRequest,
  redactKeys,
  toChatMessage,
  toUsage,
} from '../../model/index.js';
import { inOriginalForm } from '../managed.js';
import { readClientError } from '../sdks/client.js';
import { innermost, type LangChainModel } from './model-shape.js';
import { joinChunks, type LangChainConfig } from './runnable.js';
import { withSettings } from './settings.js';

export interface ModelCall {
  config: LangChainConfig;
  origins: Origins;
  /** The caller's messages, as LangChain gave them. */
  originals: readonly unknown[];
  /** Whether the run executes its own tools, which the model then has to be told of. */
  bindsTools: boolean;
}

/** LangChain's model behind the runner. Each reply's own message travels as its `providerState`. */
export function fromLangChain(model: LangChainModel, { config, origins, originals, bindsTools }: ModelCall): Model {
  const identity = identityOf(model);

  function prepare({ messages, tools, settings, signal }: ModelRequest): [LangChainModel, never, never] {
    const definitions = tools?.map((tool) => ({ type: 'function', function: tool }));
    const binder = model as LangChainModel & { bindTools(tools: unknown): LangChainModel };
    return [
      withSettings(bindsTools && definitions ? binder.bindTools(definitions) : model, settings),
      inOriginalForm(messages, { read: origins.input, originals }, toLangChain) as never,
      // A run's id and name belong to one step, and this may be several.
      { ...config, runId: undefined, runName: undefined, signal } as never,
    ];
  }

  return {
    ...identity,
    async generate(request) {
      const [bound, messages, options] = prepare(request);
      try {
        return toReply(objectOf(await bound.invoke(messages, options)));
      } catch (thrown) {
        throw readClientError(thrown, identity);
      }
    },
    async *stream(request) {
      const [bound, messages, options] = prepare(request);
      let whole: unknown;
      try {
        for await (const chunk of await bound.stream(messages, options)) {
          whole = joinChunks(whole, chunk);
          yield { type: 'raw', frame: chunk };
          yield { type: 'text', text: textIn(objectOf(chunk)) };
        }
      } catch (thrown) {
        throw readClientError(thrown, identity);
      }
      if (whole) yield { type: 'finish', reply: toReply(objectOf(whole)) };
    },
  };
}

/** The message that LangChain's model made, if one did, and else a form that LangChain reads as a message. */
export function toLangChain(message: Message): JsonObject {
  if (message.role === 'tool') {
    return { ...toChatMessage(message), name: message.toolName, status: message.isError ? 'error' : 'success' };
  }
  if (message.role !== 'assistant') return toChatMessage(message);
  return (objectOf(message.providerState).langChain as JsonObject | undefined) ?? toAiMessage(message);
}

function toAiMessage({ role, content, toolCalls = [] }: AssistantTurn): JsonObject {
  const tool_calls = toolCalls.map(({ id, name, arguments: written }) => ({
    type: 'tool_call',
    id,
    name,
    args: objectOf(parseJson(written)),
  }));
  return { role, content, tool_calls };
}

/** LangChain passes on each provider's own word for how a reply ended, under that provider's own key. */
const CUT_OFF = /^(length|max_(output_)?tokens|model_context_window_exceeded)$/i;
const WITHHELD = /^(content_filter(ed)?|safety|recitation|blocklist|prohibited_content|guardrail_intervened)$/i;

function toReply(message: JsonObject): ModelReply {
  const facts = { ...objectOf(message.additional_kwargs), ...objectOf(message.response_metadata) };
  const { finish_reason, finishReason, stop_reason, stopReason, done_reason, incomplete_details, refusal } = facts;
  const reason = String(
    objectOf(incomplete_details).reason ?? finish_reason ?? finishReason ?? stop_reason ?? stopReason ?? done_reason,
  );
  const toolCalls = [...objectsOf(message.tool_calls), ...objectsOf(message.invalid_tool_calls)].map(
    ({ id, name, args }) => ({ id: String(id), name: String(name), arguments: stringOf(args) ?? JSON.stringify(args) }),
  );
  let finish: ModelReply['finish'] = toolCalls.length > 0 ? 'tool-calls' : 'stop';
  if (refusal || reason === 'refusal') finish = 'refusal';
  else if (CUT_OFF.test(reason)) finish = 'length';
  else if (WITHHELD.test(reason)) finish = 'filtered';

  const { input_tokens, output_tokens, input_token_details, output_token_details } = objectOf(message.usage_metadata);
  const { cache_read: cacheRead, cache_creation: cacheWrite } = objectOf(input_token_details);
  const { reasoning } = objectOf(output_token_details);
  return {
    text: textIn(message) || (stringOf(refusal) ?? ''),
    toolCalls,
    finish,
    usage: toUsage({ input: input_tokens, output: output_tokens, cacheRead, cacheWrite, reasoning }),
    providerState: { langChain: message },
    // Where the provider gave no id, LangChain makes up one that begins with `run-`.
    id: stringOf(message.id)?.startsWith('run-') ? undefined : stringOf(message.id),
    model: stringOf(facts.model_name ?? facts.model),
  };
}

function textIn({ text }: JsonObject): string {
  return stringOf(text) ?? '';
}

function identityOf(model: LangChainModel): Pick<Model, 'id' | 'redact'> {
  const inner = innermost(model) as { getLsParams?(options: object): JsonObject } & JsonObject;
  const { ls_provider = 'langchain', ls_model_name = inner.model ?? 'model' } = inner.getLsParams?.({}) ?? {};
  return { id: `${ls_provider}/${ls_model_name}`, redact: (text) => redactKeys(text, [stringOf(inner.apiKey)]) };
}
