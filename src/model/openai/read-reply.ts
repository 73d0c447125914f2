import { type JsonObject, objectOf, objectsOf, stringOf } from '../../data/index.js';
import { invalidReplyError } from '../errors.js';
import type { ModelReply, Usage } from '../model.js';
import { type ModelIdentity, providerError } from '../read-failure.js';
import { toUsage } from '../usage.js';

type Finish = ModelReply['finish'];

/** Reads a Responses API response object. One that failed, or is no response at all, throws. */
export function readResponse(model: ModelIdentity, body: unknown): ModelReply {
  const response = objectOf(body);
  if (response.error || response.status === 'failed') throw providerError({ body: response.error }, model);
  if (!Array.isArray(response.output)) throw invalidReplyError(model.id);
  const items = objectsOf(response.output);
  const parts = items.filter(({ type }) => type === 'message').flatMap(({ content }) => objectsOf(content));
  const toolCalls = items.filter(({ type }) => type === 'function_call').map((call) => toToolCall(call.call_id, call));
  const refused = parts.some(({ type }) => type === 'refusal');
  const unfinished = response.status !== undefined && response.status !== 'completed';
  const cut = CUT_SHORT.get(objectOf(response.incomplete_details).reason) ?? 'broken';
  const version = Number(/^v?(\d+)$/.exec(String(objectOf(response.prompt).version))?.[1]);
  return {
    text: parts.map((part) => stringOf(part.text ?? part.refusal) ?? '').join(''),
    toolCalls,
    finish: refused ? 'refusal' : unfinished ? cut : toolCalls.length > 0 ? 'tool-calls' : 'stop',
    usage: readOpenAiUsage(response.usage),
    id: stringOf(response.id),
    model: stringOf(response.model),
    logprobs: readLogprobs(parts.map(({ logprobs }) => logprobs)),
    promptVersion: version || undefined,
  };
}

/** Reads the first choice of a Chat Completions reply. */
export function readChatCompletion(model: ModelIdentity, body: unknown): ModelReply {
  const completion = objectOf(body);
  if (completion.error) throw providerError({ body }, model);
  const [choice] = objectsOf(completion.choices);
  if (!choice) throw invalidReplyError(model.id);
  const { content, refusal, tool_calls } = objectOf(choice.message);
  const toolCalls = objectsOf(tool_calls).map((call) => toToolCall(call.id, objectOf(call.function)));
  const finish = readChatFinish(choice.finish_reason);
  return {
    text: stringOf(refusal || content) ?? '',
    toolCalls,
    finish: refusal ? 'refusal' : finish === 'stop' && toolCalls.length > 0 ? 'tool-calls' : finish,
    usage: readOpenAiUsage(completion.usage),
    id: stringOf(completion.id),
    model: stringOf(completion.model),
    logprobs: readLogprobs(objectOf(choice.logprobs).content),
  };
}

/** Reads the `usage` of either protocol. */
function readOpenAiUsage(value: unknown): Usage {
  const usage = objectOf(value);
  const input = objectOf(usage.input_tokens_details ?? usage.prompt_tokens_details);
  return toUsage({
    input: usage.input_tokens ?? usage.prompt_tokens,
    output: usage.output_tokens ?? usage.completion_tokens,
    cacheRead: input.cached_tokens,
    cacheWrite: input.cache_write_tokens,
    reasoning: objectOf(usage.output_tokens_details ?? usage.completion_tokens_details).reasoning_tokens,
  });
}

const CUT_SHORT = new Map<unknown, Finish>([
  ['max_output_tokens', 'length'],
  ['max_tokens', 'length'],
  ['length', 'length'],
  ['content_filter', 'filtered'],
]);

/** OpenAI's words for a proper ending, and those of servers that imitate it. */
const PROPER_ENDING = /^(stop|stop_sequence|tool_calls|function_call|eos|eos_token|end_turn|complete)$/i;

/** Some servers give no reason with a whole reply. One that we do not know, such as `abort`, is not trusted. */
export function readChatFinish(reason: unknown): Finish {
  return !reason || PROPER_ENDING.test(String(reason)) ? 'stop' : (CUT_SHORT.get(reason) ?? 'broken');
}

/** Takes a list of tokens, or a list of such lists. */
export function readLogprobs(value: unknown): ModelReply['logprobs'] {
  if (!Array.isArray(value)) return undefined;
  const logprobs = objectsOf(value.flat()).flatMap(({ token, logprob }) =>
    typeof token === 'string' && typeof logprob === 'number' ? [{ token, logprob }] : [],
  );
  return logprobs.length > 0 ? logprobs : undefined;
}

function toToolCall(id: unknown, call: JsonObject): ModelReply['toolCalls'][number] {
  return { id: String(id), name: String(call.name), arguments: stringOf(call.arguments) || '{}' };
}
