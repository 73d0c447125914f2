// What the readers of every format share.
import { randomUUID } from 'node:crypto';
import type { ToolCall } from '../core/index.js';
import { objectsOf, stringOf } from '../data/index.js';
import type { ModelReply } from './model.js';
import type { TurnPart } from './turn-parts.js';

type Finish = ModelReply['finish'];

/** Every provider's words for how a reply ended, in lower case. A paused turn has not ended. */
const FINISH_WORDS: Partial<Record<Finish, string>> = {
  stop: 'stop stop_sequence end_turn eos eos_token complete tool_calls tool_call tool_use function_call',
  length: 'length max_tokens max_output_tokens model_length model_context_window_exceeded',
  refusal: 'refusal',
  filtered: 'content_filter content_filtered safety recitation blocklist prohibited_content spii guardrail_intervened',
  broken: 'error abort pause_turn schema_enforcement_failed malformed_function_call',
};
const FINISHES = new Map(
  Object.entries(FINISH_WORDS).flatMap(([finish, words]) => words.split(' ').map((word) => [word, finish as Finish])),
);

/** What a provider's word means, if we know it. */
export function readFinish(word: unknown): Finish | undefined {
  return FINISHES.get(stringOf(word)?.toLowerCase() ?? '');
}

/** A reply out of its parts. Commentary is not the answer, and a reply with calls in it ends as `tool-calls`. */
export function toReply(parts: TurnPart[], facts: Omit<ModelReply, 'text' | 'toolCalls'>): ModelReply {
  const reply: ModelReply = { text: '', toolCalls: [], parts, ...facts };
  for (const part of parts) {
    if (part.type === 'text') reply.text += part.text;
    if (part.type === 'call') reply.toolCalls.push(part.call);
  }
  if (reply.finish !== 'stop') return reply;
  if (reply.toolCalls.length > 0) reply.finish = 'tool-calls';
  else if (!reply.text && parts.some(({ type }) => type === 'commentary')) {
    return { ...reply, finish: 'broken', problem: 'The reply had commentary, but no final answer.' };
  }
  return reply;
}

/** Servers give arguments as text, as an object or not at all, and some give a call no id. */
export function toToolCall(id: unknown, name: unknown, written: unknown): ToolCall {
  const text = stringOf(written) ?? JSON.stringify(written ?? {});
  return {
    id: stringOf(id) || newCallId(),
    name: String(name),
    arguments: text.trim() && text !== 'null' ? text : '{}',
  };
}

export function newCallId(): string {
  return `call_${randomUUID().replaceAll('-', '')}`;
}

/** Takes a list of tokens, or a list of such lists. */
export function readLogprobs(value: unknown): ModelReply['logprobs'] {
  if (!Array.isArray(value)) return undefined;
  const logprobs = objectsOf(value.flat()).flatMap(({ token, logprob }) =>
    typeof token === 'string' && typeof logprob === 'number' ? [{ token, logprob }] : [],
  );
  return logprobs.length > 0 ? logprobs : undefined;
}
