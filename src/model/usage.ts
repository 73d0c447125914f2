import { type JsonObject, objectOf, objectsOf, stringOf } from '../data/index.js';
import type { Billing, Usage } from './model.js';

export const NO_USAGE: Usage = Object.freeze(toUsage({}));

/** Usage from a provider's own figures. Whatever is not a count becomes null. */
export function toUsage(counts: {
  input?: unknown;
  output?: unknown;
  cacheRead?: unknown;
  cacheWrite?: unknown;
  reasoning?: unknown;
}): Usage {
  const inputTokens = countOf(counts.input);
  const outputTokens = countOf(counts.output);
  return {
    inputTokens,
    outputTokens,
    totalTokens: inputTokens === null || outputTokens === null ? null : inputTokens + outputTokens,
    cacheReadTokens: countOf(counts.cacheRead),
    cacheWriteTokens: countOf(counts.cacheWrite),
    reasoningTokens: countOf(counts.reasoning),
  };
}

/** Reads the `usage` of either of OpenAI's protocols. */
export function readOpenAiUsage(value: unknown): Usage {
  const usage = objectOf(value);
  const input = countOf(usage.input_tokens ?? usage.prompt_tokens);
  const output = countOf(usage.output_tokens ?? usage.completion_tokens);
  const total = countOf(usage.total_tokens);
  const { cached_tokens, cache_write_tokens } = objectOf(usage.input_tokens_details ?? usage.prompt_tokens_details);
  const reasoning = countOf(objectOf(usage.output_tokens_details ?? usage.completion_tokens_details).reasoning_tokens);
  // xAI and Gemini leave reasoning out of the output's count, and bill it as output. The total has it.
  const withReasoning =
    total !== null && input !== null
      ? total - input
      : output !== null && reasoning !== null && reasoning > output
        ? output + reasoning
        : 0;
  return toUsage({
    input,
    output: output === null ? null : Math.max(output, withReasoning),
    cacheRead: cached_tokens,
    cacheWrite: cache_write_tokens,
    reasoning,
  });
}

const XAI_TICKS_IN_A_DOLLAR = 1e10;

/** What a provider's `usage` says of the bill besides its token counts. Undefined if it says nothing. */
export function readBilling(value: unknown, tier?: unknown, ranOwnTool = false): Billing | undefined {
  const usage = objectOf(value);
  const cost = reportedCost(usage);
  const serviceTier = tier === 'default' ? undefined : stringOf(tier);
  const hourCacheWriteTokens = countOf(objectOf(usage.cache_creation).ephemeral_1h_input_tokens) || undefined;
  const surcharged = ranOwnTool || hasCostlyMedia(usage) || undefined;
  return (cost ?? serviceTier ?? hourCacheWriteTokens ?? surcharged) === undefined
    ? undefined
    : { cost, serviceTier, hourCacheWriteTokens, surcharged };
}

/** Audio either way, or an image as output. OpenAI counts audio in a field, and Gemini lists each modality. */
function hasCostlyMedia(usage: JsonObject): boolean {
  const lists = (details: unknown, modalities: RegExp): boolean =>
    objectsOf(details).some(
      ({ modality, tokens, tokenCount = tokens }) => tokenCount && modalities.test(String(modality)),
    );
  return (
    [usage.prompt_tokens_details, usage.completion_tokens_details].some((counts) => objectOf(counts).audio_tokens) ||
    lists(usage.promptTokensDetails ?? usage.input_tokens_by_modality, /audio/i) ||
    lists(usage.candidatesTokensDetails ?? usage.output_tokens_by_modality, /audio|image/i)
  );
}

/** OpenRouter gives `cost`, which is only its fee when the key is the customer's own. xAI gives ticks. */
function reportedCost({ cost, is_byok, cost_details, cost_in_usd_ticks: ticks }: JsonObject): number | undefined {
  if (isAmount(ticks)) return ticks / XAI_TICKS_IN_A_DOLLAR;
  const upstream = is_byok === true ? objectOf(cost_details).upstream_inference_cost : 0;
  return isAmount(cost) && isAmount(upstream) ? cost + upstream : undefined;
}

function isAmount(value: unknown): value is number {
  return Number.isFinite(value) && (value as number) >= 0;
}

/** Adds the counts that are known. A count stays null only if neither side has it. */
export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: add(a.inputTokens, b.inputTokens),
    outputTokens: add(a.outputTokens, b.outputTokens),
    totalTokens: add(a.totalTokens, b.totalTokens),
    cacheReadTokens: add(a.cacheReadTokens, b.cacheReadTokens),
    cacheWriteTokens: add(a.cacheWriteTokens, b.cacheWriteTokens),
    reasoningTokens: add(a.reasoningTokens, b.reasoningTokens),
  };
}

function countOf(value: unknown): number | null {
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : null;
}

function add(a: number | null, b: number | null): number | null {
  return a === null ? b : a + (b ?? 0);
}
