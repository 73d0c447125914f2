import { InputError } from '../core/index.js';
import { objectOf } from '../data/index.js';
import type { Usage } from './model.js';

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

/** US dollars for a million tokens. Cached tokens cost the same as other input unless they have a price. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** Keyed by `provider/id`, or by the bare id for that model from any provider. */
export type Prices = Readonly<Record<string, Price>>;

/** The cost in US dollars, or null when the price or the token counts are unknown. */
export type Pricing = (modelId: string, usage: Usage) => number | null;

export function createPricing(prices: Prices = {}): Pricing {
  const table = new Map(Object.entries(prices).map(([id, price]) => [id, checkPrice(id, price)]));
  return (modelId, { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }) => {
    if (table.size === 0 || inputTokens === null || outputTokens === null) return null;
    const price = table.get(modelId) ?? table.get(modelId.slice(modelId.indexOf('/') + 1));
    if (!price) return null;
    const read = cacheReadTokens ?? 0;
    const written = cacheWriteTokens ?? 0;
    const fresh = Math.max(0, inputTokens - read - written);
    return (
      (fresh * price.input + read * price.cacheRead + written * price.cacheWrite + outputTokens * price.output) / 1e6
    );
  };
}

function checkPrice(id: string, price: Price): Required<Price> {
  const { input, output, cacheRead = input, cacheWrite = input } = { ...price };
  const full = { input, output, cacheRead, cacheWrite };
  for (const [name, amount] of Object.entries(full)) {
    if (!Number.isFinite(amount) || amount < 0) {
      throw new InputError(`The price of "${id}" needs "${name}": a number of US dollars for a million tokens.`);
    }
  }
  return full;
}

function countOf(value: unknown): number | null {
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : null;
}

function add(a: number | null, b: number | null): number | null {
  return a === null ? b : a + (b ?? 0);
}
