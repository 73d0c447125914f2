// Chat Completions, as OpenAI has it and as other servers imitate it. The readers mend an imitator's replies in place,
// so that the gateway relays what OpenAI's own clients can read.
import { InputError, type Message, type Part, type ToolCall } from '../../core/index.js';
import {
  defined,
  isObject,
  type JsonObject,
  objectOf,
  objectsOf,
  parseJson,
  stringOf,
  unlessEmpty,
  withFields,
} from '../../data/index.js';
import { invalidReplyError } from '../errors.js';
import { filenameOf, sourceOf, textIn, urlOf } from '../media.js';
import type { ModelIdentity, ModelReply } from '../model.js';
import type { Plan } from '../plan.js';
import { providerError } from '../read-error.js';
import { newCallId, readFinish, readLogprobs, toReply, toToolCall } from '../reply.js';
import type { TurnPart } from '../turn-parts.js';
import { readBilling, readOpenAiUsage } from '../usage.js';
import { argumentQuoter } from '../written-arguments.js';
import { openAiFields, writeContent } from './openai.js';
import { DONE, type Protocol, type ReadFrame, type StreamReader } from './protocol.js';

export const CHAT: Protocol = {
  name: 'chat',
  path: '/chat/completions',
  write,
  quoteArguments: argumentQuoter('arguments'),
  read,
  streamReader,
};

function write(plan: Plan, stream: boolean): JsonObject {
  const { settings, schema, tools } = plan;
  const { toolChoice } = settings;
  const { reasoningEffort, textVerbosity, strictJsonSchema: strict = true, ...options } = plan.options;
  const isOpenAi = plan.capabilities.provider === 'openai';
  const { logprobs } = options;
  return {
    temperature: settings.temperature,
    top_p: settings.topP,
    top_k: settings.topK,
    [isOpenAi ? 'max_completion_tokens' : 'max_tokens']: settings.maxOutputTokens,
    stop: settings.stopSequences,
    seed: settings.seed,
    presence_penalty: settings.presencePenalty,
    frequency_penalty: settings.frequencyPenalty,
    reasoning_effort: reasoningEffort,
    verbosity: textVerbosity,
    response_format: schema && { type: 'json_schema', json_schema: { name: 'response', strict, schema } },
    // Other servers take options that no list could foresee.
    ...(isOpenAi ? openAiFields(options, ['logitBias', 'prediction']) : options),
    ...(isOpenAi && Boolean(logprobs) && { logprobs: true, top_logprobs: logprobs === true ? 0 : logprobs }),
    messages: plan.messages.map((message) => plan.originals?.get(message) ?? writeChatMessage(message, plan)),
    tools: tools?.map((tool) => ({
      type: 'function',
      function: { ...tool, strict: tool.strict || (isOpenAi ? false : undefined) },
    })),
    tool_choice: tools && (typeof toolChoice === 'object' ? { type: 'function', function: toolChoice } : toolChoice),
    ...(stream && { stream, stream_options: plan.streamUsage ? { include_usage: true } : undefined }),
  };
}

export function writeChatMessage(message: Message, plan: Plan): JsonObject {
  const { role, content } = message;
  if (role === 'tool') return { role, content, tool_call_id: message.toolCallId };
  if (role !== 'assistant') return { role, content: writeContent(message, plan, (part) => writePart(part, plan)) };
  if (!message.toolCalls?.length) return { role, content };

  const parts = plan.partsOf(message);
  const calls = parts.flatMap((part) => (part.type === 'call' ? writeChatToolCall(part.call, part.native) : []));
  const reasoning = parts.find(({ type }) => type === 'reasoning')?.native ?? {};
  return { role, content: content || null, ...reasoningIn(reasoning), tool_calls: calls };
}

export function writeChatToolCall({ id, name, arguments: written }: ToolCall, native?: JsonObject): JsonObject {
  return { id, type: 'function', function: { name, arguments: written }, extra_content: native?.extra_content };
}

const AUDIO_FORMATS = new Map([
  ['audio/wav', 'wav'],
  ['audio/mp3', 'mp3'],
  ['audio/mpeg', 'mp3'],
]);

function writePart(part: Part, { capabilities }: Plan): JsonObject {
  if (part.type === 'text') return { type: 'text', text: part.text };
  const source = sourceOf(part);
  const { detail } = part;
  const isImage = source.mediaType.startsWith('image/');
  if (source.kind === 'upload' && !isImage) return { type: 'file', file: { file_id: source.id } };
  if (source.kind !== 'upload' && isImage) return { type: 'image_url', image_url: { url: urlOf(source), detail } };
  if (source.kind !== 'data') {
    const what = isImage ? 'an image by its file id' : 'a file by its URL';
    throw new InputError(`Chat Completions cannot take ${what}. Send its data, or use the Responses API.`);
  }
  const format = AUDIO_FORMATS.get(source.mediaType);
  if (format) return { type: 'input_audio', input_audio: { data: source.base64, format } };
  const inline = source.mediaType.startsWith('text/') && capabilities.provider !== 'openai';
  return inline
    ? { type: 'text', text: textIn(source) }
    : { type: 'file', file: { filename: filenameOf(part, source), file_data: urlOf(source) } };
}

/** Where servers put their reasoning: Ollama and vLLM, DeepSeek and llama.cpp, and OpenRouter. */
function reasoningIn({ reasoning, reasoning_content, reasoning_details }: JsonObject): JsonObject {
  return defined({
    reasoning: reasoning || undefined,
    reasoning_content: reasoning_content || undefined,
    reasoning_details: unlessEmpty(objectsOf(reasoning_details)),
  });
}

function read(completion: JsonObject, model: ModelIdentity): ModelReply {
  const choice = firstChoice(completion, model);
  if (!choice) throw invalidReplyError(model.id);
  const message = objectOf(choice.message);
  const content = readContent(message);
  const native = unlessEmpty(reasoningIn(message));
  const parts: TurnPart[] = native ? [{ type: 'reasoning', native }] : [];
  parts.push({ type: 'text', text: stringOf(message.refusal) || content });
  for (const written of objectsOf(message.tool_calls)) {
    const { id, function: called, extra_content } = written;
    const isTaken = parts.some((part) => part.type === 'call' && part.call.id === id);
    const { name, arguments: args, input } = objectOf(called ?? written.custom);
    const call = toToolCall(isTaken ? undefined : id, name, args ?? input);
    if (called) Object.assign(written, writeChatToolCall(call, written));
    parts.push({ type: 'call', call, native: extra_content ? { extra_content } : undefined });
  }
  // Some servers give no reason with a whole reply. One that we do not know is not trusted.
  const finish = choice.finish_reason ? (readFinish(choice.finish_reason) ?? 'broken') : 'stop';
  return toReply(parts, {
    finish: message.refusal ? 'refusal' : finish,
    usage: readOpenAiUsage(completion.usage),
    // A search model, such as `gpt-4o-search-preview`, searches the web on every call.
    billing: readBilling(completion.usage, completion.service_tier, stringOf(completion.model)?.includes('-search-')),
    id: stringOf(completion.id),
    model: stringOf(completion.model),
    logprobs: readLogprobs(objectOf(choice.logprobs).content),
    raw: completion,
  });
}

/** Throws the error that a reply or a chunk reports. OpenRouter does so with status 200, and may put it in a choice. */
function firstChoice(body: JsonObject, model: ModelIdentity): JsonObject | undefined {
  const choice = objectsOf(body.choices).find(({ index }) => !index);
  if (body.error || choice?.error) throw providerError({ body: body.error ? body : choice }, model);
  return choice;
}

/** The text of a message or a delta. Mistral gives a list of thinking and text parts. */
function readContent(holder: JsonObject): string {
  if (Array.isArray(holder.content)) {
    holder.content = objectsOf(holder.content).reduce(
      (all, { type, text }) => (type === 'text' ? all + text : all),
      '',
    );
  }
  return stringOf(holder.content) ?? '';
}

function streamReader(model: ModelIdentity): StreamReader {
  const message = { role: 'assistant', content: '', refusal: '', reasoning: '', reasoning_content: '' };
  const details: JsonObject[] = [];
  const calls = new StreamedCalls();
  const logprobs: unknown[] = [];
  let begun = false;
  let finish: unknown;
  let usage: unknown;
  let last: JsonObject = {};

  function readFrame(frame: JsonObject): ReadFrame | undefined {
    if (frame === DONE) {
      if (finish || !begun) return undefined;
      // Some servers end properly and never say why, which OpenAI's clients insist on hearing.
      const finish_reason = calls.all.length > 0 ? 'tool_calls' : 'stop';
      return readFrame({ ...last, choices: [{ index: 0, delta: {}, finish_reason }], usage: undefined });
    }
    const choice = firstChoice(frame, model) ?? {};
    const delta = objectOf(choice.delta);
    // They insist on a role too, and on a number for each choice and call.
    choice.index ??= 0;
    if (!begun && choice.delta) delta.role ??= 'assistant';
    begun ||= choice.delta !== undefined;
    usage = frame.usage ?? usage;
    if (frame.id) last = frame;
    finish = choice.finish_reason || finish;
    const text = readContent(delta);
    message.content += text;
    message.refusal += stringOf(delta.refusal) ?? '';
    message.reasoning += stringOf(delta.reasoning) ?? '';
    message.reasoning_content += stringOf(delta.reasoning_content) ?? '';
    for (const detail of objectsOf(delta.reasoning_details)) addDetail(details, detail);
    for (const piece of objectsOf(delta.tool_calls)) calls.add(piece);
    if (choice.finish_reason) calls.close(choice);
    if (choice.logprobs) logprobs.push(objectOf(choice.logprobs).content);
    return { frame, text };
  }

  function end(): ModelReply | undefined {
    if (!finish) return undefined;
    const whole = {
      role: message.role,
      content: message.content || null,
      refusal: message.refusal || null,
      ...reasoningIn({ reasoning_details: details, ...message }),
      tool_calls: unlessEmpty(calls.all),
    };
    const choice = { index: 0, message: whole, finish_reason: finish, logprobs: { content: logprobs.flat() } };
    return read(withFields(last, { object: 'chat.completion', choices: [choice], usage }), model);
  }

  return { read: readFrame, end };
}

/** OpenRouter streams a block of reasoning in pieces, and wants it back whole. */
function addDetail(details: JsonObject[], piece: JsonObject): void {
  const open = details.at(-1);
  const field = piece.type === 'reasoning.text' ? 'text' : piece.type === 'reasoning.summary' ? 'summary' : undefined;
  if (!field || !open || open.type !== piece.type || open.index !== piece.index) details.push({ ...piece });
  else
    Object.assign(open, {
      [field]: `${open[field] ?? ''}${piece[field] ?? ''}`,
      signature: piece.signature || open.signature,
    });
}

interface StreamedCall {
  id: string;
  function: { name: unknown; arguments: string };
  extra_content?: unknown;
}

/** Gathers a stream's tool calls, and numbers its pieces: Ollama gives every call the index 0, and others give none. */
class StreamedCalls {
  readonly all: StreamedCall[] = [];
  /** The latest call at each of the server's own indexes. */
  readonly #latest = new Map<unknown, StreamedCall>();
  /** The id that the server gave each call, which may be another's too. */
  readonly #sentIds = new Map<StreamedCall, unknown>();

  add(piece: JsonObject): void {
    const called = objectOf(piece.function);
    if (isObject(called.arguments)) called.arguments = JSON.stringify(called.arguments);
    const written = stringOf(called.arguments) ?? '';
    const latest = this.#latest.get(piece.index);
    const hasThisId = (each?: StreamedCall): boolean =>
      Boolean(piece.id && each && this.#sentIds.get(each) === piece.id);
    const withThisId = hasThisId(latest) ? latest : this.all.findLast(hasThisId);
    const hasNewId = Boolean(piece.id) && !withThisId;
    let call = withThisId ?? latest;
    // A piece with a name opens a call, unless its server repeats the name on every piece.
    const isNext = ({ function: open }: StreamedCall): boolean =>
      Boolean(open.name && open.name !== called.name) ||
      (Boolean(written || !latest) && isObject(parseJson(open.arguments)));
    if (!call || (called.name && (hasNewId || isNext(call)))) {
      const id = hasNewId ? String(piece.id) : newCallId();
      call = { id, function: { name: called.name, arguments: '' } };
      this.all.push(call);
      this.#sentIds.set(call, piece.id);
      Object.assign(piece, { id, type: piece.type ?? 'function' });
    } else if (piece.id) piece.id = call.id;
    call.function.name ||= called.name;
    call.function.arguments += written;
    call.extra_content ??= piece.extra_content;
    this.#latest.set(piece.index, call);
    piece.index = this.all.indexOf(call);
  }

  /** Adds `{}` to the stream's last choice for each call that got no arguments, since clients parse them. */
  close(choice: JsonObject): void {
    for (const [index, call] of this.all.entries()) {
      if (call.function.arguments || !call.function.name) continue;
      call.function.arguments = '{}';
      const delta = objectOf(choice.delta);
      choice.delta = {
        ...delta,
        tool_calls: [...objectsOf(delta.tool_calls), { index, function: { arguments: '{}' } }],
      };
    }
  }
}
