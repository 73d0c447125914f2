import { type JsonObject, objectOf, objectsOf } from '../../../data/index.js';
import { type ModelReply, toChatToolCall, type Usage } from '../../../model/index.js';
import type { ReplyHead } from '../protocol.js';

const FINISH_REASONS: Partial<Record<ModelReply['finish'], string>> = {
  'tool-calls': 'tool_calls',
  length: 'length',
  filtered: 'content_filter',
};

export function writeReply(reply: ModelReply, { serial, created, model }: ReplyHead): JsonObject {
  return collect(reply, { id: `chatcmpl-${serial}`, created, model });
}

/** Every chunk of a stream repeats the completion's id, time and model. */
export function collect({ text, toolCalls, finish, usage }: ModelReply, chunk: JsonObject): JsonObject {
  const refused = finish === 'refusal';
  const message = {
    role: 'assistant',
    content: refused || (!text && toolCalls.length > 0) ? null : text,
    refusal: refused ? text : null,
    tool_calls: toolCalls.length > 0 ? toolCalls.map(toChatToolCall) : undefined,
  };
  return {
    ...chunk,
    object: 'chat.completion',
    choices: [{ index: 0, message, logprobs: null, finish_reason: FINISH_REASONS[finish] ?? 'stop' }],
    usage: writeUsage(usage),
  };
}

export function amend(body: JsonObject, { text, usage }: { text: string; usage?: Usage }): JsonObject {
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
