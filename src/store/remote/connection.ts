import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { AccessError, CuecardError, InputError, LimitError, messageOf, StoreError } from '../../core/index.js';
import type { Endpoint } from './endpoints.js';
import { reviveError } from './revive-error.js';
import type { WireError } from './wire-error.js';

/** A large push may keep a server silent for this long. */
const SILENCE_MS = 120_000;

export interface RequestOptions {
  /** Give up after this long without a byte. */
  silenceMs?: number;
  /** The request does not keep the process alive. */
  background?: boolean;
  signal?: AbortSignal;
  /** The body, as a stream. The fields then go in the query. */
  upload?: Readable;
}

/** An object, or for a POST its JSON. */
type Fields = Record<string, unknown> | string;

/** Requests to one server with one key. It uses `node:http`, whose sockets can be told not to hold the process. */
export class Connection {
  /** The server's address, without any credentials. */
  readonly address: string;
  readonly #authorization: string;
  readonly #pending = new Set<Promise<unknown>>();
  readonly #keepAlive: boolean;
  #closed = false;

  /** A serverless process keeps no socket between requests, since it could not tell whether one outlived a freeze. */
  constructor(url: string, key: string | undefined, serverless = false) {
    this.#keepAlive = !serverless;
    if (!URL.canParse(url)) throw new InputError("The server's address is not a valid URL.");
    const { origin, pathname } = new URL(url);
    this.address = origin + pathname.replace(/(\/api|\/v1)?\/*$/, '');
    if (!key?.trim()) {
      const advice = 'Pass { key } or set CUECARD_KEY; an admin makes one with `cuecard keys create`.';
      throw new AccessError('unauthorized', `The server at ${this.address} needs a key. ${advice}`);
    }
    // A header carries bytes, so the key's UTF-8 goes as one character a byte.
    this.#authorization = Buffer.from(`Bearer ${key.trim()}`).toString('latin1');
  }

  /** The reply's JSON. Throws the server's own error, or a retryable `StoreError` if it is out of reach. */
  async call<Result>(endpoint: Endpoint, fields: Fields, options?: RequestOptions): Promise<Result> {
    const work = this.open(endpoint, fields, options).then((response) => this.#read(response));
    if (!options?.background) this.#pending.add(work);
    try {
      return (await work) as Result;
    } finally {
      this.#pending.delete(work);
    }
  }

  /** A successful response, with its body unread. */
  async open(endpoint: Endpoint, fields: Fields, options: RequestOptions = {}): Promise<IncomingMessage> {
    if (this.#closed) throw new StoreError('The store is closed. Open it again to use it.', { code: 'store_closed' });
    const response = await this.#send(endpoint, fields, options).catch((cause) => this.#unreachable(cause));
    if (Number(response.statusCode) < 300) return response;
    const reply = (await this.#read(response)) as { error?: WireError } | undefined;
    throw reply?.error?.fault ? reviveError(reply.error) : this.#foreign(response);
  }

  /** Lets the calls that have begun finish, and refuses any more. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#pending);
  }

  async #send({ method, path }: Endpoint, fields: Fields, options: RequestOptions): Promise<IncomingMessage> {
    const { silenceMs = SILENCE_MS, background, signal, upload } = options;
    const inQuery = method === 'GET' || upload !== undefined;
    const url = `${this.address}/api${path}${inQuery ? toQuery(fields) : ''}`;
    const body = inQuery ? undefined : Buffer.from(typeof fields === 'string' ? fields : toJson(fields));
    const headers = {
      authorization: this.#authorization,
      'accept-encoding': 'gzip',
      'content-type': upload ? 'application/jsonl' : 'application/json',
      ...(!this.#keepAlive && { connection: 'close' }),
    };
    return new Promise((resolve, reject) => {
      const send = url.startsWith('https:') ? httpsRequest : httpRequest;
      const request = send(
        url,
        { method, headers, signal, timeout: silenceMs, agent: this.#keepAlive ? undefined : false },
        resolve,
      );
      if (background) request.on('socket', (socket) => socket.unref());
      request.on('timeout', () => request.destroy(new Error(`it was silent for ${silenceMs / 1000} seconds`)));
      request.on('error', reject);
      if (upload) upload.on('error', (error) => request.destroy(error)).pipe(request);
      else request.end(body);
    });
  }

  async #read(response: IncomingMessage): Promise<unknown> {
    const bytes = await buffer(response).catch((cause) => this.#unreachable(cause));
    if (response.statusCode === 204) return undefined;
    try {
      const isPacked = response.headers['content-encoding'] === 'gzip';
      return JSON.parse(String(isPacked ? await promisify(gunzip)(bytes) : bytes));
    } catch {
      throw this.#foreign(response);
    }
  }

  #unreachable(cause: unknown): never {
    if (cause instanceof CuecardError) throw cause;
    const reason = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    const message = `The server at ${this.address} could not be reached: ${reason}. Check its address, and that it runs.`;
    throw new StoreError(message, { code: 'store_unreachable', retryable: true, cause });
  }

  /** For an answer that is not Cuecard's: a proxy's, or another program's. Redirects are not followed with a key. */
  #foreign({ statusCode: status = 0, headers }: IncomingMessage): CuecardError {
    const lead = `${this.address} answered with status ${status}`;
    if (status === 413 || status === 431) return new LimitError(`${lead}: the request is too large for it.`);
    if (status >= 500 || status === 429 || status === 408) {
      return new StoreError(`${lead}. The server may be down.`, { code: 'store_unreachable', retryable: true });
    }
    const advice = headers.location ? `It points to ${headers.location}.` : 'Check the address.';
    return new StoreError(`${lead}, but not as a Cuecard server does. ${advice}`);
  }
}

function toQuery(fields: Fields): string {
  const given = Object.entries(fields).filter(([, value]) => value != null);
  return `?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]))}`;
}

/** JSON would turn NaN into null, which means "not given". As text, the server refuses it. */
function toJson(fields: Record<string, unknown>): string {
  const spelt = Object.entries(fields).map(([name, value]) => [
    name,
    typeof value === 'number' && !Number.isFinite(value) ? String(value) : value,
  ]);
  try {
    return JSON.stringify(Object.fromEntries(spelt));
  } catch (cause) {
    throw new InputError(`The arguments must be plain JSON: ${messageOf(cause)}`, { cause });
  }
}
