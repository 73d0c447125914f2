import { type JsonObject, objectOf, parseJson } from '../../data/index.js';
import {
  type Abortable,
  type Endpoint,
  type ModelIdentity,
  type ProviderResponse,
  providerError,
  redactKeys,
  send,
} from '../../model/index.js';

/** Shorter keys are placeholders, such as "ollama", and a model may well write those. */
const MIN_SECRET_LENGTH = 12;

export interface UpstreamRequest {
  method?: string;
  /** Under the base URL, with its query. */
  path: string;
  body?: JsonObject;
  signal?: Abortable;
}

export function identityOf({ provider, modelId, apiKey }: Endpoint): ModelIdentity {
  return { id: `${provider}/${modelId}`, redact: (text) => redactKeys(text, [apiKey]) };
}

/**
 * The only way out to a provider: its address and every header are the operator's. A refusal is thrown, and what the
 * provider said is left in `notes`.
 */
export async function callUpstream(
  endpoint: Endpoint,
  { method, path, body, signal }: UpstreamRequest,
  notes: { rejection?: JsonObject },
): Promise<ProviderResponse> {
  const { baseURL, apiKey } = endpoint;
  const identity = identityOf(endpoint);
  const headers: Record<string, string> = {};
  if (body) headers['content-type'] = 'application/json';
  if (apiKey) headers.authorization = `Bearer ${apiKey}`;
  const response = await send(identity, {
    url: baseURL + path,
    method,
    headers,
    body: body && JSON.stringify(body),
    signal,
  });
  if (response.status < 300) return response;

  const text = redactKeys(await response.text(), [apiKey]);
  const said = parseJson(text);
  notes.rejection = objectOf(objectOf(said).error);
  throw providerError({ status: response.status, headers: response.headers(), body: said ?? text }, identity);
}

/** For what a provider answered with success. Only the key itself is masked: a model's words stay as they are. */
export function withoutKey(text: string, key: string | undefined): string {
  return key && key.length >= MIN_SECRET_LENGTH ? text.replaceAll(key, '[redacted]') : text;
}
