import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { isObject, type JsonObject, parseJson } from '../data/index.js';
import { invalidReplyError, replyTooLargeError } from './errors.js';
import type { ModelIdentity, ModelRequest } from './model.js';
import { DONE, type Frames, type Protocol, type Send } from './protocols/protocol.js';
import { providerError } from './read-error.js';

/** Where a provider is. The address and every header are the operator's. */
export interface ProviderAddress extends ModelIdentity {
  /** It may have a query, such as Azure's `?api-version=`. */
  baseURL: string;
  headers: Record<string, string>;
}

export interface ProviderRequest extends Pick<ModelRequest, 'signal' | 'onProgress'> {
  method?: string;
  /** Under the base URL, with any query. */
  path: string;
  headers?: Record<string, string>;
  body?: string;
}

export interface ProviderResponse {
  status: number;
  contentType: string;
  /** Read it with `readText` or `readEventData`. */
  body: Readable;
  /** Notes a chunk's arrival. Throws past the limit on a reply's size. */
  count(chunk: Buffer): void;
}

/** A stream spends some hundreds of bytes on each token, so this is far above the longest text. */
const MAX_BODY_MB = 64;
/** A stream's last frame comes just before the end of its body. Waiting for that keeps the connection for the next call. */
const LINGER_MS = 200;
const BYTE_ORDER_MARK = /^\uFEFF/;

const utf8 = new TextDecoder();
let undici: typeof import('undici') | undefined;

/** One request to a provider. Any status outside 2xx is thrown. Redirects are not followed, so a key goes to one host. */
export async function requestProvider(
  provider: ProviderAddress,
  { method = 'POST', path, headers, body, signal, onProgress }: ProviderRequest,
): Promise<ProviderResponse> {
  undici ??= await import('undici');
  const [base, query] = provider.baseURL.split('?');
  const url = new URL(base + path + (query ? (path.includes('?') ? '&' : '?') + query : ''));
  const answer = await undici.getGlobalDispatcher().request({
    origin: url.origin,
    path: url.pathname + url.search,
    method,
    headers: { 'content-type': body && 'application/json', ...headers, ...provider.headers },
    body,
    signal,
    // The call's own time limits end it, through the signal.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  const { statusCode: status } = answer;
  const contentType = String(answer.headers['content-type']);
  let bytes = 0;
  const count = (chunk: Buffer): void => {
    bytes += chunk.length;
    if (bytes > MAX_BODY_MB * 2 ** 20) throw replyTooLargeError(provider.id, `${MAX_BODY_MB} MB`);
    // Pings and comments show that the provider is still at work.
    onProgress?.(0);
  };
  const response = { status, contentType, body: answer.body, count };
  if (status < 300) return response;
  const text = await readText(response);
  throw providerError({ status, headers: answer.headers, body: parseJson(text) ?? text }, provider);
}

/** By events, since iterating a stream costs several times as much. */
export function readText({ body, count }: ProviderResponse): Promise<string> {
  return new Promise((resolve, reject) => {
    if (body.errored) return reject(body.errored);
    const chunks: Buffer[] = [];
    body.on('error', reject).on('end', () => resolve(utf8.decode(Buffer.concat(chunks))));
    body.on('data', (chunk: Buffer) => {
      try {
        count(chunk);
        chunks.push(chunk);
      } catch (error) {
        body.destroy(error as Error);
      }
    });
  });
}

/** The data of the server-sent events in each chunk of a response. Leaving the loop early lets go of the connection. */
export async function* readEventData({ body, count }: ProviderResponse): AsyncIterable<string[]> {
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => data && events.push(data) });
  const decoder = new StringDecoder();
  let begun = false;
  try {
    for await (const chunk of body.iterator({ destroyOnReturn: false })) {
      count(chunk);
      const text = decoder.write(chunk);
      parser.feed(begun ? text : text.replace(BYTE_ORDER_MARK, ''));
      begun ||= text !== '';
      yield events.splice(0);
    }
  } finally {
    if (!body.destroyed) {
      const timer = setTimeout(() => body.destroy(), LINGER_MS).unref();
      body
        .on('error', () => {})
        .on('close', () => clearTimeout(timer))
        .resume();
    }
  }
}

/** The frames of a streamed response. Each is parsed when it is reached, so that a bad one spoils none before it. */
export async function* readFrames(
  response: ProviderResponse,
  protocol: Protocol,
  model: ModelIdentity,
): AsyncIterable<Iterable<JsonObject>> {
  for await (const events of readEventData(response)) {
    yield parseEach(events, protocol, model);
    if (events.includes('[DONE]')) return;
  }
}

function* parseEach(events: string[], protocol: Protocol, model: ModelIdentity): Iterable<JsonObject> {
  for (const data of events) {
    if (data === '[DONE]') return yield DONE;
    yield parseBody(data, protocol, model);
  }
}

function parseBody(text: string, { quoteArguments = String }: Protocol, { id }: ModelIdentity): JsonObject {
  const body = parseJson(quoteArguments(text));
  if (!isObject(body)) throw invalidReplyError(id);
  return body;
}

/** Sends a protocol's requests over HTTP. */
export function httpSend(provider: ProviderAddress, protocol: Protocol): Send {
  return async (body, plan): Promise<JsonObject | Frames> => {
    const response = await requestProvider(provider, {
      path: protocol.path,
      headers: protocol.headers?.(plan),
      body: JSON.stringify(body),
      signal: plan.signal,
      onProgress: plan.onProgress,
    });
    if (body.stream && !response.contentType.startsWith('application/json'))
      return readFrames(response, protocol, provider);
    return parseBody(await readText(response), protocol, provider);
  };
}
