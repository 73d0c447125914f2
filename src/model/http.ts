import { ReadableStream as NodeWebStream } from 'node:stream/web';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { parseJson } from '../data/index.js';
import { invalidReplyError } from './errors.js';
import type { Abortable } from './lazy-signal.js';
import { type ModelIdentity, providerError } from './read-failure.js';
import { Transfer } from './transfer.js';

export interface ProviderRequest {
  url: string;
  method?: string;
  headers: Record<string, string>;
  body?: string;
  signal?: Abortable;
}

export interface ProviderResponse {
  status: number;
  headers(): Record<string, string | string[] | undefined>;
  /** Throws past the limit on a reply's size. Leaving the loop early closes the connection. */
  body: AsyncIterable<Uint8Array>;
  /** Reads the whole of `body`, within the same limit. */
  text(): Promise<string>;
}

let undici: typeof import('undici') | undefined;

/** One request to a provider, whatever its status. Redirects are not followed, so a key goes to one host only. */
export async function send(
  model: ModelIdentity,
  { url, method = 'POST', headers, body, signal }: ProviderRequest,
): Promise<ProviderResponse> {
  undici ??= await import('undici');
  const { origin, pathname, search } = new URL(url);
  // The call's policy sets the time limits, through the signal.
  const options = { origin, path: pathname + search, method, headers, body, headersTimeout: 0, bodyTimeout: 0 };
  const transfer = new Transfer(model.id, signal);
  undici.getGlobalDispatcher().dispatch(options, transfer);
  await transfer.opened();
  const { parseHeaders } = undici.util;
  return {
    status: transfer.status,
    headers: () => parseHeaders(transfer.rawHeaders),
    body: transfer,
    text: () => transfer.text(),
  };
}

/** As `send`, but any status outside 2xx is thrown as a `ModelError`. */
export async function sendOrThrow(model: ModelIdentity, request: ProviderRequest): Promise<ProviderResponse> {
  const response = await send(model, request);
  if (response.status < 300) return response;
  const body = await response.text();
  throw providerError({ status: response.status, headers: response.headers(), body: parseJson(body) ?? body }, model);
}

export async function readJson(model: ModelIdentity, response: ProviderResponse): Promise<unknown> {
  const value = parseJson(await response.text());
  if (value === undefined) throw invalidReplyError(model.id);
  return value;
}

/** The server-sent events of a response, each with its `event` name and its `data` as text. */
export async function* readEvents({ body }: ProviderResponse): AsyncIterable<EventSourceMessage> {
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  const decoder = new TextDecoder();
  for await (const chunk of body) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    for (const event of events.splice(0)) yield event;
  }
}

/** The `fetch` that the provider packages are given, so that their requests have the same limits as ours. */
export function providerFetch(model: ModelIdentity): typeof fetch {
  return async (url, init) => {
    const { status, headers, body } = await sendOrThrow(model, {
      url: String(url),
      method: init?.method,
      headers: init?.headers as Record<string, string>,
      body: init?.body as string,
      signal: init?.signal ?? undefined,
    });
    return new Response(NodeWebStream.from(body) as ReadableStream, {
      status,
      headers: { 'content-type': String(headers()['content-type']) },
    });
  };
}
