// One of LangChain's chat models behind the runner.
import type { Origins } from '../../agent/index.js';
import type { AssistantTurn, Message, ToolTurn } from '../../core/index.js';
import { type JsonObject, objectOf, objectsOf, parseJson, remember, stringOf } from '../../data/index.js';
import {
  capabilitiesOf,
  type KnownModel,
  type Model,
  type ModelEvent,
  type ModelReply,
  type ModelRequest,
  type ModelSettings,
  originalsOf,
  type Plan,
  plannedModel,
  readFinish,
  redactKeys,
  toReply,
  toToolCall,
  toUsage,
  writeChatMessage,
} from '../../model/index.js';
import { joinChunks, type LangChainConfig } from './runnable.js';

/** One of LangChain's chat models, with or without tools bound. `Reply` is its `AIMessage`. */
export interface LangChainModel<Reply = unknown> {
  invoke(messages: never, config?: never): Promise<Reply>;
  stream(messages: never, config?: never): Promise<AsyncIterable<unknown>>;
}

export function isChatModel(value: unknown): value is LangChainModel {
  return typeof innermost(value)._llmType === 'function';
}

/** `bindTools`, `withConfig` and `withRetry` wrap a model as `bound`, and `withFallbacks` as `runnable`. */
function innermost(value: unknown): JsonObject {
  const { bound, runnable } = objectOf(value);
  return bound || runnable ? innermost(bound ?? runnable) : objectOf(value);
}

export interface ModelCall {
  config: LangChainConfig;
  origins: Origins;
  /** The caller's messages, as LangChain gave them. */
  originals: readonly unknown[];
  /** Whether the run executes its own tools, which the model then has to be told of. */
  bindsTools: boolean;
}

/** LangGraph's `streamMode: 'messages'` leaves out the tokens of a call with this tag, and shows what its node returns. */
const NO_STREAM_TAG = 'nostream';
/** On a call whose reply replaces the one before it. */
const REASK_TAG = 'cuecard:reask';

/** Each reply's own message travels as its `providerState`. */
export function fromLangChain(model: LangChainModel, { config, origins, originals, bindsTools }: ModelCall): Model {
  let hasSchema = false;
  let hasAnswered = false;

  function prepare(request: ModelRequest): ModelRequest {
    hasSchema = request.schema !== undefined;
    const own = originalsOf(origins.input, originals as JsonObject[]);
    for (const message of request.messages) {
      const made = message.role === 'assistant' && objectOf(message.providerState).langChain;
      if (made) own.set(message, made as JsonObject);
    }
    // Given a schema, LangChain's models parse the reply themselves, and throw what the gate would repair.
    return { ...request, originals: own, schema: undefined, tools: bindsTools ? request.tools : undefined };
  }

  function write(plan: Plan, tags = config.tags): [LangChainModel, never, never] {
    const definitions = plan.tools?.map((tool) => ({ type: 'function', function: tool }));
    const binder = model as LangChainModel & { bindTools(tools: unknown): LangChainModel };
    const writeMessage = (message: Message): JsonObject =>
      message.role === 'system' || message.role === 'user' ? writeChatMessage(message, plan) : toLangChain(message);
    const { reasoningEffort } = plan.options;
    return [
      withSettings(definitions ? binder.bindTools(definitions) : model, plan.settings),
      plan.messages.map((message) => plan.originals?.get(message) ?? writeMessage(message)) as never,
      // A run's id and name belong to one step, and this may be several.
      { reasoningEffort, ...config, tags, runId: undefined, runName: undefined, signal: plan.signal } as never,
    ];
  }

  const planned = plannedModel(knowModel(model), {
    format: 'langchain',
    hidesKeepAlives: true,
    async generate(plan) {
      const tags = [...(config.tags ?? [])];
      if (hasSchema) tags.push(NO_STREAM_TAG);
      if (hasAnswered) tags.push(REASK_TAG);
      const [bound, messages, options] = write(plan, tags);
      const reply = readMessage(objectOf(await bound.invoke(messages, options)));
      hasAnswered = reply.finish !== 'tool-calls';
      return reply;
    },
    async stream(plan) {
      const [bound, messages, options] = write(plan);
      return readChunks(await bound.stream(messages, options));
    },
  });
  return {
    ...planned,
    generate: (request) => planned.generate(prepare(request)),
    stream: (request) => planned.stream(prepare(request)),
  };
}

const known = new WeakMap<object, KnownModel>();

function knowModel(model: LangChainModel): KnownModel {
  const inner = innermost(model) as { getLsParams?(options: object): JsonObject } & JsonObject;
  return remember(known, inner, () => {
    const { ls_provider = 'langchain', ls_model_name = inner.model ?? 'model' } = inner.getLsParams?.({}) ?? {};
    const isOpenAi = ls_provider === 'openai' || ls_provider === 'azure';
    const provider = isOpenAi ? `openai.${inner.useResponsesApi ? 'responses' : 'chat'}` : String(ls_provider);
    const { cacheMarks, ...capabilities } = capabilitiesOf(provider, String(ls_model_name));
    return {
      id: `${ls_provider}/${ls_model_name}`,
      redact: (text: string) => redactKeys(text, [stringOf(inner.apiKey)]),
      capabilities: { ...capabilities, cacheMarks: cacheMarks && { ...cacheMarks, onAssistant: false } },
      refused: new Set<string>(),
    };
  });
}

/** The message that LangChain's model made, if one did, and else a form that LangChain reads as a message. */
export function toLangChain(message: AssistantTurn | ToolTurn): JsonObject {
  const { role, content } = message;
  if (role === 'tool') {
    const { toolCallId, toolName, isError } = message;
    return { role, content, tool_call_id: toolCallId, name: toolName, status: isError ? 'error' : 'success' };
  }
  const tool_calls = (message.toolCalls ?? []).map(({ id, name, arguments: written }) => ({
    type: 'tool_call',
    id,
    name,
    args: objectOf(parseJson(written)),
  }));
  return (objectOf(message.providerState).langChain as JsonObject | undefined) ?? { role, content, tool_calls };
}

async function* readChunks(chunks: AsyncIterable<unknown>): AsyncIterable<ModelEvent> {
  let whole: unknown;
  for await (const chunk of chunks) {
    whole = joinChunks(whole, chunk);
    yield { type: 'raw', frame: chunk };
    yield { type: 'text', text: textIn(objectOf(chunk)) };
  }
  if (whole) yield { type: 'finish', reply: readMessage(objectOf(whole)) };
}

function readMessage(message: JsonObject): ModelReply {
  const facts = { ...objectOf(message.additional_kwargs), ...objectOf(message.response_metadata) };
  const { finish_reason, finishReason, stop_reason, stopReason, done_reason, incomplete_details, refusal } = facts;
  // LangChain passes on each provider's own word for how a reply ended, under that provider's own key.
  const reason =
    objectOf(incomplete_details).reason ?? finish_reason ?? finishReason ?? stop_reason ?? stopReason ?? done_reason;
  const calls = [...objectsOf(message.tool_calls), ...objectsOf(message.invalid_tool_calls)];
  const { input_tokens, output_tokens, input_token_details, output_token_details } = objectOf(message.usage_metadata);
  const { cache_read: cacheRead, cache_creation: cacheWrite } = objectOf(input_token_details);
  const { reasoning } = objectOf(output_token_details);
  const hasAudio = [input_token_details, output_token_details].some((counts) => objectOf(counts).audio);
  const ranOwnTool = objectsOf(message.contentBlocks).some(({ type }) => type === 'server_tool_call');
  return toReply(
    [
      { type: 'text', text: textIn(message) || (stringOf(refusal) ?? '') },
      ...calls.map(({ id, name, args }) => ({ type: 'call' as const, call: toToolCall(id, name, args) })),
    ],
    {
      finish: refusal ? 'refusal' : (readFinish(reason) ?? 'stop'),
      usage: toUsage({ input: input_tokens, output: output_tokens, cacheRead, cacheWrite, reasoning }),
      billing: { surcharged: hasAudio || ranOwnTool },
      providerState: { langChain: message },
      // Where the provider gave no id, LangChain makes up one that begins with `run-`.
      id: stringOf(message.id)?.startsWith('run-') ? undefined : stringOf(message.id),
      model: stringOf(facts.model_name ?? facts.model),
    },
  );
}

/** The message's text, without any that OpenAI marks as commentary. */
function textIn({ text, content }: JsonObject): string {
  const blocks = objectsOf(content).filter(({ type }) => type === 'text');
  const answer = blocks.filter(({ phase }) => phase !== 'commentary');
  return answer.length < blocks.length ? answer.map((block) => block.text).join('') : (stringOf(text) ?? '');
}

/** The fields in which LangChain's chat models hold each setting. */
const FIELDS = {
  temperature: ['temperature'],
  topP: ['topP'],
  topK: ['topK'],
  maxOutputTokens: ['maxTokens', 'maxOutputTokens', 'maxCompletionTokens', 'numPredict'],
  stopSequences: ['stopSequences', 'stop'],
  presencePenalty: ['presencePenalty'],
  frequencyPenalty: ['frequencyPenalty'],
  seed: ['seed'],
} satisfies { [Setting in keyof ModelSettings]: string[] };

/**
 * The model with a prompt's settings, wherever it was constructed without its own. LangChain has no call options for
 * them, and other calls share the model, so they go on a copy.
 */
function withSettings<Runnable>(runnable: Runnable, settings: ModelSettings): Runnable {
  const model = objectOf(runnable);
  const own = objectOf(model.lc_kwargs);
  const changes: JsonObject = {};
  for (const [setting, fields] of innermost(model) === model ? Object.entries(FIELDS) : []) {
    const value = settings[setting as keyof typeof FIELDS];
    if (value === undefined || fields.some((field) => own[field] !== undefined)) continue;
    for (const field of fields) if (field in model) changes[field] = value;
  }
  // A binding wraps its model, and `ChatOpenAI` hands each call to one of two models within it.
  for (const [field, inner] of Object.entries(model)) {
    if (!isChatModel(inner)) continue;
    const changed = withSettings(inner, settings);
    if (changed !== inner) changes[field] = changed;
  }
  if (Object.keys(changes).length === 0) return runnable;
  return Object.assign(Object.create(Object.getPrototypeOf(model)), model, changes);
}
