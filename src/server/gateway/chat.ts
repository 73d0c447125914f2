// POST /v1/chat/completions, from the server's side.
import { type JsonObject, objectOf, objectsOf } from '../../data/index.js';
import { CHAT, type ModelReply, type Usage, writeChatToolCall } from '../../model/index.js';
import { eventText } from '../http/index.js';
import { readCarriedState, writeCarriedState } from './carried-state.js';
import { mistyped, untranslatable } from './errors.js';
import { optionalObject, readItems, readMessage, refuseOtherFields } from './fields.js';
import type { ClientRequest, Encoder, ReplyHead, ServedApi } from './served-api.js';

const PLANNED_FIELDS = [
  ...['messages', 'temperature', 'top_p', 'max_tokens', 'max_completion_tokens', 'stop', 'seed'],
  ...['presence_penalty', 'frequency_penalty', 'reasoning_effort'],
];

export const chat: ServedApi = {
  name: 'chat',
  protocol: CHAT,
  itemsField: 'messages',
  plannedFields: PLANNED_FIELDS,
  read,
  readSettings,
  checkTranslatable,
  writeReply,
  amend,
  toFrames,
  withText,
  onlyOpens,
  concludes,
  encoder,
};

function read(body: JsonObject): ClientRequest {
  const items = body.messages ?? [];
  if (!Array.isArray(items)) throw mistyped('messages', 'a list');
  const format = optionalObject(body.response_format, 'response_format');
  return {
    format: { type: format?.type, schema: objectOf(format?.json_schema).schema },
    ...readItems(items, 'messages', (item) =>
      readMessage(item, readCarriedState(objectsOf(item.reasoning_details)[0]?.data)),
    ),
  };
}

function readSettings(body: JsonObject): JsonObject {
  return {
    temperature: body.temperature,
    topP: body.top_p,
    maxOutputTokens: body.max_completion_tokens ?? body.max_tokens,
    stopSequences: typeof body.stop === 'string' ? [body.stop] : body.stop,
    seed: body.seed,
    presencePenalty: body.presence_penalty,
    frequencyPenalty: body.frequency_penalty,
    reasoningEffort: body.reasoning_effort,
  };
}

function checkTranslatable(body: JsonObject): void {
  refuseOtherFields(body, [...PLANNED_FIELDS, 'response_format', 'n', 'modalities', 'verbosity', 'prediction']);
  if ((body.n ?? 1) !== 1) throw untranslatable('n', 'More than one choice');
  if (String(body.modalities ?? 'text') !== 'text') throw untranslatable('modalities');
}

const FINISH_REASONS: Partial<Record<ModelReply['finish'], string>> = {
  'tool-calls': 'tool_calls',
  length: 'length',
  filtered: 'content_filter',
};

function writeReply(reply: ModelReply, { serial, created, model }: ReplyHead): JsonObject {
  const { text, toolCalls, finish, usage } = reply;
  const data = writeCarriedState(reply);
  const refused = finish === 'refusal';
  const message = {
    role: 'assistant',
    content: refused || (!text && toolCalls.length > 0) ? null : text,
    refusal: refused ? text : null,
    tool_calls: toolCalls.length > 0 ? toolCalls.map((call) => writeChatToolCall(call)) : undefined,
    reasoning_details: data && [{ type: 'reasoning.encrypted', data }],
  };
  return {
    id: `chatcmpl-${serial}`,
    created,
    model,
    object: 'chat.completion',
    choices: [{ index: 0, message, logprobs: null, finish_reason: FINISH_REASONS[finish] ?? 'stop' }],
    usage: writeUsage(usage),
  };
}

function amend(body: JsonObject, { text, usage }: { text: string; usage?: Usage }): JsonObject {
  const [choice] = objectsOf(body.choices);
  // Log-probabilities and annotations point into the text that was replaced.
  const message = { ...objectOf(choice?.message), content: text || null, annotations: undefined };
  return { ...body, choices: [{ ...choice, message, logprobs: null }], ...(usage && { usage: writeUsage(usage) }) };
}

function writeUsage(usage: Usage): JsonObject {
  const [input, output] = [usage.inputTokens ?? 0, usage.outputTokens ?? 0];
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: {
      cached_tokens: usage.cacheReadTokens ?? 0,
      cache_write_tokens: usage.cacheWriteTokens ?? 0,
    },
    completion_tokens_details: { reasoning_tokens: usage.reasoningTokens ?? 0 },
  };
}

function toFrames({ choices, usage, ...completion }: JsonObject): JsonObject[] {
  const [{ message, finish_reason } = {}] = objectsOf(choices);
  const { role: _, content, refusal, tool_calls, ...reasoning } = objectOf(message);
  const head = { ...completion, object: 'chat.completion.chunk' };
  const chunk = (delta: JsonObject, finish: unknown = null): JsonObject => ({
    ...head,
    choices: [{ index: 0, delta, logprobs: null, finish_reason: finish }],
  });
  return [
    chunk({ role: 'assistant', content: content === null ? null : '' }),
    ...(content ? [chunk({ content })] : []),
    ...(refusal ? [chunk({ refusal })] : []),
    // Reasoning is of use only to go back with the calls.
    ...objectsOf(tool_calls).map((call, index) =>
      chunk({ ...(index === 0 && reasoning), tool_calls: [{ index, ...call }] }),
    ),
    chunk({}, finish_reason ?? 'stop'),
    ...(usage ? [{ ...head, choices: [], usage }] : []),
  ];
}

function withText(frame: JsonObject, content: string): JsonObject | undefined {
  const [choice] = objectsOf(frame.choices);
  return objectOf(choice?.delta).content ? { ...frame, choices: [{ ...choice, delta: { content } }] } : undefined;
}

function onlyOpens({ choices, usage }: JsonObject): boolean {
  if (!Array.isArray(choices) || usage || concludes({ choices })) return false;
  return objectsOf(choices).every(({ delta }) =>
    Object.entries(objectOf(delta)).every(([key, value]) => key === 'role' || !value),
  );
}

function concludes({ choices }: JsonObject): boolean {
  return objectsOf(choices).some(({ finish_reason }) => finish_reason);
}

function encoder(request: JsonObject): Encoder {
  // The upstream is always asked for usage, for the run's record. A client that did not ask expects a choice in each chunk.
  const wantsUsage = objectOf(request.stream_options).include_usage === true;
  return {
    frame: (chunk) => (!wantsUsage && chunk.usage && objectsOf(chunk.choices).length === 0 ? '' : eventText(chunk)),
    end: () => 'data: [DONE]\n\n',
    fail: (error) => eventText({ error }),
  };
}
