// Whatever a provider, an SDK or the network throws, as a typed error with no key in it.
import { inspect } from 'node:util';
import { CuecardError, type Fault } from '../core/index.js';
import { asText, isObject, type JsonObject, objectOf, parseJson, stringOf } from '../data/index.js';
import { invalidReplyError, ModelError, streamCutError } from './errors.js';
import type { ModelIdentity } from './model.js';

/** A failure as a provider reports it: an HTTP error, or an error event in a stream, which has only a body. */
export interface ProviderFailure {
  status?: number;
  headers?: JsonObject;
  /** Parsed, or text if it is not JSON. */
  body: unknown;
}

const MAX_DETAIL = 600;
const MAX_CAUSES = 5;
const NETWORK_CODE = /^(ECONN|ENET|EHOST|ETIMEDOUT|EPIPE|ENOTFOUND|EAI_AGAIN|UND_ERR_(SOCKET|CLOSED|RES_|\w+_TIMEOUT))/;
const UNREADABLE = /^AI_(JSONParse|TypeValidation|InvalidResponseData|EmptyResponseBody)Error$/;
/** The AI SDK's names for a call that it would not send. */
const UNSENDABLE = /^AI_(InvalidArgument|InvalidPrompt|UnsupportedFunctionality|LoadAPIKey|LoadSetting)Error$/;
const OUT_OF_CREDIT = /insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded/;
/** Anthropic says this with status 400 and no code of its own. */
const LOW_BALANCE = /credit balance is too low|reached your specified .*usage limits/i;
/** A 404 about something that the request refers to, and not about the model. */
const MISSING_ITEM = /^(item|response|conversation|file|vector store|container) with id/i;
const TRANSIENT = /overloaded|rate_limit|slow_down|server_error|api_error|UNAVAILABLE|RESOURCE_EXHAUSTED/;

/** Turns whatever an adapter threw into a typed error. */
export function toModelError(thrown: unknown, model: ModelIdentity): CuecardError {
  const chain = causesOf(thrown);
  // The AI SDK wraps what is thrown while it reads a body, our own errors included.
  const own = chain.find((error) => error instanceof CuecardError);
  if (own instanceof CuecardError) return own;

  const { statusCode, responseHeaders, responseBody, isRetryable, name, message } = objectOf(thrown);
  if (typeof statusCode === 'number' && statusCode >= 300) {
    const body = parseJson(stringOf(responseBody) ?? '') ?? message;
    return providerError({ status: statusCode, headers: objectOf(responseHeaders), body }, model);
  }
  // The `APIError` of OpenAI's and Anthropic's SDKs, which LangChain passes on.
  const { status, headers, error: reported } = objectOf(thrown);
  if (thrown instanceof Error && (headers instanceof Headers || isObject(reported))) {
    const failure = {
      status: typeof status === 'number' ? status : undefined,
      headers: headers instanceof Headers ? Object.fromEntries(headers) : undefined,
      body: reported ?? message,
    };
    return providerError(failure, model);
  }
  const network = chain.find(({ code }) => NETWORK_CODE.test(stringOf(code) ?? ''));
  if (network) {
    const detail = clean(stringOf(network.message) || String(network.code), model);
    const advice = "Check the provider's base URL and status, or try again.";
    return new ModelError(`The connection to ${model.id} failed: ${detail} ${advice}`, {
      model: model.id,
      code: 'model_unreachable',
      retryable: true,
    });
  }
  if (UNSENDABLE.test(String(name))) {
    const detail = clean(chain.map((error) => error.message).join(': '), model);
    const facts = { model: model.id, code: 'model_call_invalid', fault: 'caller' } as const;
    return new ModelError(`${model.id} cannot take this call: ${detail}`, facts);
  }
  const unreadable = chain.find((error) => UNREADABLE.test(String(error.name)));
  if (unreadable) {
    const cut = /without a finish reason/.test(String(unreadable.message));
    return cut ? streamCutError(model.id) : invalidReplyError(model.id);
  }
  if (!(thrown instanceof Error)) return providerError({ body: thrown }, model);

  const printed = inspect(thrown, { depth: 8, maxStringLength: null });
  return new ModelError(`${model.id} failed: ${clean(thrown.message, model)}`, {
    model: model.id,
    retryable: isRetryable === true,
    cause: redact(printed, model) === printed ? thrown : undefined,
  });
}

/**
 * Reads the error bodies of OpenAI, Anthropic, Gemini and their imitators, and decides whether another try can succeed.
 * The cause is the provider's own error object, with its key masked.
 */
export function providerError({ status: sent, headers = {}, body }: ProviderFailure, model: ModelIdentity): ModelError {
  const [first] = [body].flat();
  const envelope = objectOf(objectOf(first).response ?? first);
  const error = isObject(envelope.error) ? envelope.error : envelope;
  // OpenRouter answers 200, with the real status as the code and the upstream's words in the metadata.
  const status =
    sent ?? (typeof error.code === 'number' && error.code >= 400 && error.code < 600 ? error.code : undefined);
  const { raw } = objectOf(error.metadata);
  const names = [error.code, error.status, error.type].filter((name) => typeof name === 'string');
  const said = stringOf(error.message) ?? stringOf(envelope.error) ?? stringOf(body) ?? JSON.stringify(body);
  const detail = clean(`${said || 'No reason was given'}${raw ? ` (${asText(raw)})` : ''}`, model);
  const kind = classify(status, names.join(' '), detail);
  const told = headers['x-should-retry'];
  return new ModelError(`${model.id} ${status ? `answered ${status}` : 'failed'}: ${detail} ${kind.advice}`, {
    model: model.id,
    code: kind.code,
    fault: kind.fault,
    status,
    providerCode: names[0] && redact(names[0], model).slice(0, MAX_DETAIL),
    providerMessage: typeof error.param === 'string' ? clean(`${error.param}: ${detail}`, model) : detail,
    retryable: told === 'true' || (told !== 'false' && kind.retryable),
    retryAfterMs: retryAfter(headers, error),
    cause: isObject(envelope.error) ? parseJson(redact(JSON.stringify(error), model)) : undefined,
  });
}

interface Kind {
  code: string;
  fault: Fault;
  retryable: boolean;
  advice: string;
}

function classify(status: number | undefined, names: string, detail: string): Kind {
  const final = (code: string, fault: Fault, advice: string): Kind => ({ code, fault, retryable: false, advice });
  const passing = (code: string): Kind => ({ code, fault: 'model', retryable: true, advice: 'Try again later.' });
  // Gemini answers a bad key with 400.
  if (status === 401 || status === 403 || detail.startsWith('API key not valid')) {
    return final('model_unauthorized', 'caller', "Check the provider's API key, and that it may use this model.");
  }
  if (/content_filter|content_policy_violation/.test(names)) {
    return final('content_filtered', 'model', 'Change the input or the prompt.');
  }
  if ((status === 404 && !MISSING_ITEM.test(detail)) || names.includes('model_not_found')) {
    return final('model_not_found', 'caller', "Check the name and the provider's base URL.");
  }
  if (status === 402 || OUT_OF_CREDIT.test(names) || LOW_BALANCE.test(detail)) {
    return final('model_quota_exhausted', 'model', "Check the provider account's credit.");
  }
  if (status === 429) return passing('model_rate_limited');
  if (status ? status === 408 || status === 409 || status >= 500 : TRANSIENT.test(names)) {
    return passing('model_unavailable');
  }
  if (status && status < 400)
    return final('model_failed', 'model', 'Redirects are not followed: correct the base URL.');
  return final(status ? 'model_rejected' : 'model_failed', 'model', 'Check the input and settings against its limits.');
}

function retryAfter(headers: JsonObject, error: JsonObject): number | undefined {
  const after = stringOf(headers['retry-after'])?.trim() || undefined;
  // Gemini puts it in the body, as a RetryInfo detail such as "17s".
  const details = Array.isArray(error.details) ? error.details : [];
  const delay = details.map((detail) => stringOf(objectOf(detail).retryDelay)).find(Boolean);
  const wait = [
    Number.parseFloat(stringOf(headers['retry-after-ms']) ?? ''),
    Number(after) * 1000,
    Date.parse(after ?? '') - Date.now(),
    Number.parseFloat(delay ?? '') * 1000,
  ].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

function causesOf(thrown: unknown): JsonObject[] {
  const chain: JsonObject[] = [];
  for (let error = thrown; isObject(error) && chain.length < MAX_CAUSES; error = error.cause) chain.push(error);
  return chain;
}

function redact(text: string, model: ModelIdentity): string {
  return model.redact?.(text) ?? redactKeys(text);
}

/** One short sentence with no key in it. Masking comes before cutting, which could leave half a key unmatched. */
function clean(text: string, model: ModelIdentity): string {
  const line = redact(text, model).slice(0, MAX_DETAIL).replace(/\s+/g, ' ').trim();
  return /[.!?]$/.test(line) ? line : `${line}.`;
}

const MASK = '[redacted]';

/** OpenAI's and Anthropic's keys (also when partly starred out), Google's, and bearer tokens. */
const KEY_SHAPES = /\bsk-[\w*-]{6,}|\bAIza[\w-]{20,}|(?<=\bBearer )[\w.~+/=-]{16,}/g;

/** Shorter keys are placeholders, as local servers take; masking them would garble ordinary words. */
const MIN_KEY_LENGTH = 4;

/** Masks the given keys, and anything else shaped like a key. */
export function redactKeys(text: string, keys: readonly (string | undefined)[] = []): string {
  let masked = text;
  for (const key of keys) {
    if (key && key.length >= MIN_KEY_LENGTH)
      masked = masked.replaceAll(key, MASK).replaceAll(encodeURIComponent(key), MASK);
  }
  return masked.replace(KEY_SHAPES, MASK);
}
