// OpenAI's Responses API.
import type { Message, Part } from '../../core/index.js';
import { isObject, type JsonObject, objectOf, objectsOf, stringOf } from '../../data/index.js';
import { invalidReplyError } from '../errors.js';
import { filenameOf, sourceOf, urlOf } from '../media.js';
import type { ModelIdentity, ModelReply } from '../model.js';
import type { Plan } from '../plan.js';
import { providerError } from '../read-error.js';
import { readFinish, readLogprobs, toReply, toToolCall } from '../reply.js';
import type { TurnPart } from '../turn-parts.js';
import { readBilling, readOpenAiUsage } from '../usage.js';
import { openAiFields, writeContent } from './openai.js';
import type { Protocol, ReadFrame, StreamReader } from './protocol.js';

export const RESPONSES: Protocol = { name: 'responses', path: '/responses', write, read, streamReader };

const MIN_OUTPUT_TOKENS = 16;
const MAX_TOP_LOGPROBS = 20;
const OWN_OPTIONS = ['instructions', 'conversation', 'previousResponseId', 'truncation', 'maxToolCalls'];
const PAID_CALLS = ['web_search_call', 'file_search_call', 'code_interpreter_call', 'image_generation_call'];

function write(plan: Plan, stream: boolean): JsonObject {
  const { temperature, topP } = plan.settings;
  const { options, schema, tools } = plan;
  const {
    reasoningEffort: effort,
    reasoningSummary: summary,
    reasoningMode: mode,
    reasoningContext: context,
  } = options;
  const { textVerbosity: verbosity, strictJsonSchema: strict = true, logprobs, include } = options;
  const format = options.textFormat ?? (schema && { type: 'json_schema', name: 'response', strict, schema });
  const input = plan.messages.flatMap((message) => plan.originals?.get(message) ?? writeMessage(message, plan));
  const { reasoningEffortUpdate: update } = options;
  if (update) input.unshift({ type: 'configuration_update', reasoning: { effort: update } });
  return {
    input,
    temperature,
    top_p: topP,
    max_output_tokens: outputLimit(plan),
    reasoning: effort || summary || mode || context ? { effort, summary, mode, context } : undefined,
    text: format || verbosity ? { format, verbosity } : undefined,
    tools: tools?.map((tool) => ({ type: 'function', ...tool })),
    tool_choice: tools && writeToolChoice(plan),
    top_logprobs: logprobs === true ? MAX_TOP_LOGPROBS : logprobs || undefined,
    include: logprobs ? [include ?? [], 'message.output_text.logprobs'].flat() : include,
    ...openAiFields(options, OWN_OPTIONS),
    stream: stream || undefined,
  };
}

function writeToolChoice({ options, settings: { toolChoice } }: Plan): unknown {
  const { toolNames, mode = 'auto' } = objectOf(options.allowedTools);
  if (Array.isArray(toolNames)) {
    return { type: 'allowed_tools', mode, tools: toolNames.map((name) => ({ type: 'function', name })) };
  }
  return typeof toolChoice === 'object' ? { type: 'function', ...toolChoice } : toolChoice;
}

function outputLimit({ settings: { maxOutputTokens } }: Plan): number | undefined {
  return maxOutputTokens && Math.max(maxOutputTokens, MIN_OUTPUT_TOKENS);
}

function writeMessage(message: Message, plan: Plan): JsonObject[] {
  if (message.role === 'tool') {
    return [{ type: 'function_call_output', call_id: message.toolCallId, output: message.content }];
  }
  if (message.role !== 'assistant') {
    const role = message.role === 'system' ? (plan.options.systemMessageMode ?? 'system') : 'user';
    return role === 'remove' ? [] : [{ role, content: writeContent(message, plan, writePart) }];
  }

  const parts = plan.partsOf(message);
  // An item's id ties it to the reasoning before it, and is refused without that.
  const keepsIds = parts.some(({ type }) => type === 'reasoning');
  return parts.map((part) => {
    if (part.type === 'reasoning') return { ...part.native, type: 'reasoning' };
    const id = keepsIds ? part.native?.id : undefined;
    if (part.type === 'call') return { type: 'function_call', ...part.call, id, call_id: part.call.id };
    // llama.cpp cannot read an assistant's item without its type.
    const type = id || plan.capabilities.isImitation ? 'message' : undefined;
    const content = id ? [{ type: 'output_text', text: part.text }] : part.text;
    return { type, id, role: 'assistant', phase: part.native?.phase, content };
  });
}

function writePart(part: Part): JsonObject {
  if (part.type === 'text') return { type: 'input_text', text: part.text };
  const source = sourceOf(part);
  const { detail = 'auto' } = part;
  const isImage = source.mediaType.startsWith('image/');
  const kind = isImage ? { type: 'input_image', detail } : { type: 'input_file' };
  if (source.kind === 'upload') return { ...kind, file_id: source.id };
  if (isImage) return { ...kind, image_url: urlOf(source) };
  if (source.kind === 'url') return { ...kind, file_url: source.url };
  return { ...kind, filename: filenameOf(part, source), file_data: urlOf(source) };
}

function read(response: JsonObject, model: ModelIdentity, plan?: Plan): ModelReply {
  if (response.error || response.status === 'failed') throw providerError({ body: response.error }, model);
  if (!Array.isArray(response.output)) throw invalidReplyError(model.id);
  const usage = readOpenAiUsage(response.usage);
  // llama.cpp calls a reply complete that it has cut off.
  if (plan?.capabilities.isImitation && (usage.outputTokens ?? 0) >= (outputLimit(plan) ?? Infinity)) {
    Object.assign(response, { status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } });
  }
  const items = objectsOf(response.output);
  const reasoned = items.some(({ type }) => type === 'function_call') && items.some(({ type }) => type === 'reasoning');
  const answers = items.filter(({ type, phase }) => type === 'message' && phase !== 'commentary');
  const content = answers.flatMap((item) => objectsOf(item.content));
  const unfinished = response.status !== undefined && response.status !== 'completed';
  const cut = readFinish(objectOf(response.incomplete_details).reason) ?? 'broken';
  return toReply(
    items.flatMap((item) => readItem(item, reasoned ? item.id : undefined) ?? []),
    {
      finish: content.some(({ type }) => type === 'refusal') ? 'refusal' : unfinished ? cut : 'stop',
      usage,
      billing: readBilling(response.usage, response.service_tier, items.some(hasFee)),
      id: stringOf(response.id),
      model: stringOf(response.model),
      logprobs: readLogprobs(content.map(({ logprobs }) => logprobs)),
      raw: response,
    },
  );
}

/** Whether the item is a call of a tool that OpenAI charges for. A shell is charged for only in OpenAI's container. */
function hasFee({ type, environment }: JsonObject): boolean {
  return PAID_CALLS.includes(String(type)) || objectOf(environment).type === 'container_reference';
}

/** `id` is given where the item has to go back with it. */
function readItem(item: JsonObject, id: unknown): TurnPart | undefined {
  const { type, phase, summary = [], content, encrypted_content } = item;
  const native = id || phase ? { id, phase: phase ?? undefined } : undefined;
  if (type === 'function_call')
    return { type: 'call', call: toToolCall(item.call_id, item.name, item.arguments), native };
  if (type === 'reasoning') return { type, native: { type, id: item.id, summary, content, encrypted_content } };
  if (type !== 'message') return undefined;
  const text = objectsOf(content).reduce((all, part) => all + (stringOf(part.text ?? part.refusal) ?? ''), '');
  return { type: phase === 'commentary' ? phase : 'text', text, native };
}

function streamReader(model: ModelIdentity, plan?: Plan): StreamReader {
  /** The items opened so far, by id. llama.cpp numbers none, and OpenAI's clients insist on it. */
  const opened = new Map<unknown, { index: number; commentary: boolean }>();

  function readFrame(frame: JsonObject): ReadFrame | undefined {
    const { type } = frame;
    if (frame.error || type === 'error' || type === 'response.failed') throw providerError({ body: frame }, model);
    if (type === undefined) return undefined;
    if (type === 'response.completed' || type === 'response.incomplete') {
      const reply = read(objectOf(frame.response), model, plan);
      if (reply.finish === 'length') frame.type = 'response.incomplete';
      return { frame, reply };
    }
    const { id, call_id, phase } = objectOf(frame.item);
    if (type === 'response.output_item.added') {
      opened.set(id ?? call_id, { index: opened.size, commentary: phase === 'commentary' });
    }
    const item = opened.get(frame.item_id ?? id ?? call_id);
    if (item) frame.output_index ??= item.index;
    if (/^response\.(content_part|output_text|reasoning_text)\./.test(String(type))) frame.content_index ??= 0;
    if (isObject(frame.response)) frame.response.output ??= [];
    const isAnswer = type === 'response.output_text.delta' && !item?.commentary;
    return { frame, text: isAnswer ? stringOf(frame.delta) : undefined };
  }

  return { read: readFrame };
}
