// What an AI SDK model's `doGenerate` and `doStream` give, as a reply.
import { isObject, type JsonObject, objectOf, objectsOf, parseJson, stringOf, unlessEmpty } from '../../data/index.js';
import { invalidReplyError, streamCutError } from '../errors.js';
import type { ModelEvent, ModelReply, Usage } from '../model.js';
import type { Plan } from '../plan.js';
import { readFinish, readLogprobs, toReply, toToolCall } from '../reply.js';
import type { TurnPart } from '../turn-parts.js';
import { readBilling, readOpenAiUsage, toUsage } from '../usage.js';
import { unlessRounded } from '../written-arguments.js';

/** The key under which arguments cross a provider's package as the text that the model wrote. */
export const WRITTEN = 'cuecard:written';

/** A hand-written model may leave out all but `content`. */
export function readResult(result: unknown, plan: Plan, modelId: string): ModelReply {
  if (!isObject(result) || !Array.isArray(result.content)) throw invalidReplyError(modelId);
  const { provider, optionsKey } = plan.capabilities;
  const content = objectsOf(result.content);
  const { raw: reason } = objectOf(result.finishReason);
  const finish = finishOf(result.finishReason, plan);
  // Google's package takes any JSON object for a reply with no content and no reason.
  if (finish === 'broken' && content.length === 0 && !reason) throw invalidReplyError(modelId);

  const parts = content.flatMap((part) => readPart(part, plan) ?? []);
  const metadata = objectOf(objectOf(result.providerMetadata)[optionsKey]);
  // Gemini's searches show as lists of queries and sources, not as calls.
  const searched = Object.values(objectOf(metadata.groundingMetadata)).some((list) => Array.isArray(list) && list[0]);
  const ranOwnTool = searched || content.some(({ providerExecuted }) => providerExecuted);
  const reply = toReply(parts, {
    finish,
    usage: readUsage(objectOf(result.usage)),
    billing: readBilling(objectOf(result.usage).raw, metadata.serviceTier, ranOwnTool),
    id: stringOf(objectOf(result.response).id),
    model: stringOf(objectOf(result.response).modelId),
    logprobs: readLogprobs(metadata.logprobs),
    raw: result,
  });
  if (reply.finish === 'stop') reply.text = stringOf(result.structuredOutputText) ?? reply.text;
  if (provider !== 'anthropic' && provider !== 'google') return reply;
  // These packages parse arguments and write them out again. Anthropic's gives a call of its own JSON tool as text.
  const rewritten = content.map(({ input, text }) => stringOf(input ?? (reason === 'tool_use' && text)) ?? '');
  return unlessRounded(reply, rewritten.map(parseJson));
}

function readPart(part: JsonObject, { capabilities: { provider, optionsKey } }: Plan): TurnPart | undefined {
  const text = stringOf(part.text) ?? '';
  // With an item's id, OpenAI's package would send a reference to it, which Zero Data Retention cannot resolve.
  const { itemId: _, ...own } = objectOf(objectOf(part.providerMetadata)[optionsKey]);
  const metadata = provider === 'openai' ? unlessEmpty(own) && { [optionsKey]: own } : part.providerMetadata;
  const native = metadata ? { metadata } : undefined;
  if (part.type === 'reasoning') return { type: 'reasoning', native: { text, metadata } };
  if (part.type === 'text') return { type: own.phase === 'commentary' ? 'commentary' : 'text', text, native };
  if (part.type !== 'tool-call' || part.providerExecuted) return undefined;
  const written = objectOf(stringOf(part.input)?.includes(WRITTEN) && parseJson(String(part.input)))[WRITTEN];
  return { type: 'call', call: toToolCall(part.toolCallId, part.toolName, written ?? part.input), native };
}

/** The provider's own word goes first: the packages call a paused turn stopped, and a cut-off call complete. */
function finishOf(reason: unknown, { capabilities: { provider } }: Plan): ModelReply['finish'] {
  const { unified, raw } = isObject(reason) ? reason : { unified: reason ?? 'stop', raw: undefined };
  const said = readFinish(raw);
  // They report a refusal as filtered.
  if (unified === 'content-filter') {
    return said === 'refusal' || said === 'stop' || (!raw && provider === 'openai') ? 'refusal' : 'filtered';
  }
  if (unified === 'error') return 'broken';
  if (said) return said;
  if (unified === 'length') return unified;
  if (raw && provider === 'openai') return 'broken';
  const gaveNone = unified === 'other' && !raw && (provider === 'unknown' || provider === 'compatible');
  return unified === 'stop' || unified === 'tool-calls' || gaveNone ? 'stop' : 'broken';
}

function readUsage({ inputTokens, outputTokens, raw }: JsonObject): Usage {
  if (objectOf(raw).completion_tokens !== undefined) return readOpenAiUsage(raw);
  const { total: input = inputTokens, cacheRead, cacheWrite } = objectOf(inputTokens);
  const { total: output = outputTokens, reasoning } = objectOf(outputTokens);
  return toUsage({ input, output, cacheRead, cacheWrite, reasoning });
}

/** What the packages report when the connection closed before the provider gave a reason. */
const NO_REASON: readonly unknown[] = ['other', 'error', 'interrupted'];

/** Gathers a stream's parts into the result that `doGenerate` would have given. With `relay` they are also passed on. */
export async function* readStream(
  result: JsonObject,
  { plan, modelId, relay }: { plan: Plan; modelId: string; relay?: boolean },
): AsyncIterable<ModelEvent> {
  let response: unknown;
  const content: JsonObject[] = [];
  const open = new Map<string, { type: string; text: string; providerMetadata?: unknown }>();

  if (relay) yield { type: 'raw', frame: result };
  for await (const part of result.stream as AsyncIterable<JsonObject>) {
    if (part.type === 'error') throw part.error;
    if (relay) yield { type: 'raw', frame: part };
    const delta = stringOf(part.delta) ?? '';
    const [, type, stage] = /^(text|reasoning)-(start|delta|end)$/.exec(String(part.type)) ?? [];
    if (type) {
      const key = `${type} ${part.id}`;
      const block = open.get(key) ?? { type, text: '' };
      if (!open.has(key)) content.push(block);
      if (stage === 'end') open.delete(key);
      else open.set(key, block);
      block.text += delta;
      block.providerMetadata = part.providerMetadata ?? block.providerMetadata;
      if (delta && readPart(block, plan)?.type === 'text') {
        yield { type: 'text', text: delta };
        continue;
      }
    }
    // Even an empty part counts for something, so that an endless run of them meets the limit.
    plan.onProgress?.(delta.length || (stringOf(part.input)?.length ?? 1));
    if (part.type === 'response-metadata') response = part;
    if (part.type === 'tool-call') content.push(part);
    if (part.type === 'finish') {
      const { unified, raw } = objectOf(part.finishReason);
      if (!raw && NO_REASON.includes(unified)) throw streamCutError(modelId);
      return yield { type: 'finish', reply: readResult({ ...part, content, response }, plan, modelId) };
    }
  }
}
