import type { ToolCall } from '../../core/index.js';
import { isObject, type JsonObject, objectOf, objectsOf, stringOf } from '../../data/index.js';
import { invalidReplyError } from '../errors.js';
import type { ModelReply, Usage } from '../model.js';
import { readChatFinish, readLogprobs } from '../openai/read-reply.js';
import { toUsage } from '../usage.js';
import type { Target } from './target.js';
import { mayBeRounded, writtenIn } from './written-arguments.js';

/** Reads the result of `doGenerate`. A hand-written model may leave out all but `content`. */
export function toReply(result: unknown, target: Target, nullForAbsent: boolean): ModelReply {
  if (!isObject(result) || !Array.isArray(result.content)) throw invalidReplyError(target.id);
  const parts: JsonObject[] = result.content;
  let text = '';
  const toolCalls: ToolCall[] = [];
  for (const part of parts) {
    if (part.type === 'text') text += writtenIn(stringOf(part.text) ?? '') ?? stringOf(part.text) ?? '';
    else if (part.type === 'tool-call' && !part.providerExecuted) toolCalls.push(toToolCall(part));
  }
  const finish = finishOf(result.finishReason, target);
  // Google's package takes any JSON object for a reply with no content and no reason.
  if (finish === 'broken' && parts.length === 0 && !objectOf(result.finishReason).raw)
    throw invalidReplyError(target.id);
  const reply: ModelReply = {
    text: finish === 'stop' ? (stringOf(result.structuredOutputText) ?? text) : text,
    toolCalls,
    finish: finish === 'stop' && toolCalls.length > 0 ? 'tool-calls' : finish,
    usage: usageOf(result.usage),
    id: stringOf(objectOf(result.response).id),
    model: stringOf(objectOf(result.response).modelId),
  };
  if (target.family.rewritesArguments && finish === 'stop' && rewrittenIn(result).some(mayBeRounded)) {
    reply.finish = 'broken';
    reply.problem = `A number is too large to be passed on exactly. Keep numbers within ±${Number.MAX_SAFE_INTEGER}.`;
  }
  if (toolCalls.length > 0) reply.providerState = stateOf(parts, target);
  if (nullForAbsent) reply.nullForAbsent = true;
  if (isObject(result.providerMetadata)) {
    const logprobs = readLogprobs(objectOf(result.providerMetadata[target.family.optionsKey]).logprobs);
    if (logprobs) reply.logprobs = logprobs;
  }
  return reply;
}

/** The JSON that came as tool calls. Anthropic's package gives a call of its own JSON tool as text. */
function rewrittenIn({ content, finishReason }: JsonObject): string[] {
  const viaTool = objectOf(finishReason).raw === 'tool_use';
  return objectsOf(content).flatMap(({ input, text }) => stringOf(input ?? (viaTool && text)) ?? []);
}

function toToolCall({ toolCallId, toolName, input }: JsonObject): ToolCall {
  const text = stringOf(input) ?? JSON.stringify(input ?? {});
  return { id: String(toolCallId), name: String(toolName), arguments: writtenIn(text) ?? (text.trim() ? text : '{}') };
}

function finishOf(reason: unknown, { family }: Target): ModelReply['finish'] {
  const { unified, raw } = isObject(reason) ? reason : { unified: reason ?? 'stop', raw: undefined };
  switch (unified) {
    case 'stop':
      return 'stop';
    case 'tool-calls':
      // OpenAI's package says this of any reply with a call in it, even an incomplete one.
      return family.name === 'openai' ? readChatFinish(raw) : 'stop';
    case 'length':
      return 'length';
    case 'content-filter':
      // The packages report a refusal as filtered; the provider's own reason tells them apart.
      return raw === 'refusal' || raw === 'stop' || (!raw && family.name === 'openai') ? 'refusal' : 'filtered';
    case 'other':
      return family.name === 'custom' || family.name === 'compatible' ? readChatFinish(raw) : 'broken';
    default:
      return 'broken';
  }
}

function usageOf(usage: unknown): Usage {
  const { inputTokens, outputTokens } = objectOf(usage);
  const { total: input = inputTokens, cacheRead, cacheWrite } = objectOf(inputTokens);
  const { total: output = outputTokens, reasoning } = objectOf(outputTokens);
  return toUsage({ input, output, cacheRead, cacheWrite, reasoning });
}

/** Providers refuse a tool's result unless the reasoning and signatures that came with the call are sent back. */
function stateOf(parts: readonly JsonObject[], { id, family }: Target): unknown {
  const reasoning = parts
    .filter(({ type }) => type === 'reasoning')
    .map(({ text, providerMetadata }) => ({ text, metadata: providerMetadata }));
  // OpenAI's metadata on a call only ties it to its reasoning. Without any, the turn is better sent by value.
  if (family.name === 'openai' && reasoning.length === 0) return undefined;
  const calls = parts
    .filter(({ type, providerMetadata }) => type === 'tool-call' && providerMetadata)
    .map(({ toolCallId, providerMetadata }) => ({ id: toolCallId, metadata: providerMetadata }));
  return reasoning.length + calls.length > 0 ? { model: id, reasoning, calls } : undefined;
}
