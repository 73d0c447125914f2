// What a reply cost: by the operator's price, else as its provider reported, else by the bundled list of prices.
import type { ModelPrice } from '@pydantic/genai-prices';
import { InputError } from '../core/index.js';
import { boundedCache, remember } from '../data/index.js';
import type { Billing, Usage } from './model.js';
import { loadPrices } from './packages.cjs';

/** US dollars for a million tokens. Cached tokens cost the same as other input unless they have a price. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** Keyed by `provider/id`, or by the bare id for that model from any provider. */
export type Prices = Readonly<Record<string, Price>>;

/** The cost of one reply in US dollars, or null when the price or the token counts are unknown. */
export type Pricing = (modelId: string, usage: Usage, billing?: Billing) => number | null;

/** A price that may rise with the length of the input. */
type Rate = NonNullable<ModelPrice[string]>;
type Rates = Record<'input' | 'output' | 'cacheRead' | 'cacheWrite' | 'hourCacheWrite', Rate>;

/** The list's name for each provider that it prices, by the name that we, the AI SDK or LangChain give it. */
const LISTED_PROVIDERS = new Map([
  ...['openai', 'anthropic', 'google', 'azure', 'groq', 'mistral', 'cohere'].map((name) => [name, name] as const),
  ['google_genai', 'google'],
  ['google_vertexai', 'google'],
  ['xai', 'x-ai'],
]);
/** Anyone may serve these, and local servers do so under their maker's name. */
const OPEN_WEIGHTS = /^(openai|google)\/.*(gpt-oss|gemma)/i;
const DAY = 86_400_000;
/** Requests can name models, so the cache must not grow without end. */
const MAX_MODELS = 1024;

export function createPricing(prices: Prices = {}, now: () => number = Date.now): Pricing {
  const own = new Map(Object.entries(prices).map(([id, price]) => [id, checkPrice(id, price)]));
  const listed = boundedCache<string, { day: number; rates: Rates | undefined }>(MAX_MODELS);

  /** The list has prices that begin on a date, so a look-up holds for one day. */
  function listedRates(modelId: string, serviceTier: string | undefined): Rates | undefined {
    const day = Math.floor(now() / DAY);
    const found = remember(listed, serviceTier ? `${serviceTier} ${modelId}` : modelId, () => ({
      day: -1,
      rates: undefined,
    }));
    if (found.day !== day) Object.assign(found, { day, rates: lookUp(modelId, serviceTier, new Date(day * DAY)) });
    return found.rates;
  }

  return (modelId, usage, billing = {}) => {
    const rates = own.get(modelId) ?? own.get(modelId.slice(modelId.indexOf('/') + 1));
    const isCounted = usage.inputTokens !== null && usage.outputTokens !== null;
    if (rates && isCounted) return costAt(rates, usage, billing);
    if (billing.cost !== undefined) return billing.cost;
    const found = isCounted && !billing.compatible && !billing.surcharged && listedRates(modelId, billing.serviceTier);
    return found ? costAt(found, usage, billing) : null;
  };
}

function lookUp(id: string, serviceTier: string | undefined, timestamp: Date): Rates | undefined {
  const [provider = '', ...name] = id.split('/');
  const providerId = LISTED_PROVIDERS.get(provider);
  if (!providerId || OPEN_WEIGHTS.test(id)) return undefined;
  const priceContext = serviceTier ? { service_tier: serviceTier } : undefined;
  const model = name.join('/').replace(/^models\//, '');
  const price = loadPrices().calcPrice({}, model, { providerId, timestamp, priceContext })?.model_price;
  const {
    input_mtok: input,
    output_mtok: output,
    cache_read_mtok,
    cache_write_mtok,
    cache_write_1h_mtok,
  } = price ?? {};
  if (input === undefined || output === undefined) return undefined;
  const cacheWrite = cache_write_mtok ?? input;
  return {
    input,
    output,
    cacheRead: cache_read_mtok ?? input,
    cacheWrite,
    hourCacheWrite: cache_write_1h_mtok ?? cacheWrite,
  };
}

function costAt(rates: Rates, usage: Usage, { hourCacheWriteTokens = 0 }: Billing): number {
  const input = usage.inputTokens ?? 0;
  const read = usage.cacheReadTokens ?? 0;
  const written = usage.cacheWriteTokens ?? 0;
  const writtenForHour = Math.min(hourCacheWriteTokens, written);
  // Past a tier's start, every token of the request has that tier's price.
  const at = (rate: Rate): number =>
    typeof rate === 'number' ? rate : (rate.tiers.findLast(({ start }) => input > start)?.price ?? rate.base);
  const microdollars =
    Math.max(0, input - read - written) * at(rates.input) +
    read * at(rates.cacheRead) +
    (written - writtenForHour) * at(rates.cacheWrite) +
    writtenForHour * at(rates.hourCacheWrite) +
    (usage.outputTokens ?? 0) * at(rates.output);
  return microdollars / 1e6;
}

function checkPrice(id: string, price: Price): Rates {
  const { input, output, cacheRead = input, cacheWrite = input } = { ...price };
  const full = { input, output, cacheRead, cacheWrite };
  for (const [name, amount] of Object.entries(full)) {
    if (!Number.isFinite(amount) || amount < 0) {
      throw new InputError(`The price of "${id}" needs "${name}": a number of US dollars for a million tokens.`);
    }
  }
  return { ...full, hourCacheWrite: cacheWrite };
}
