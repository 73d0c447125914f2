import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { Agent, buildConnector, type Dispatcher, request } from 'undici';
import { OutputError, RefusalError, ToolLoopError } from '../../agent/index.js';
import type { Route, WireError } from '../../contract/index.js';
import {
  AccessError,
  ConflictError,
  CuecardError,
  InputError,
  LimitError,
  messageOf,
  NotFoundError,
  StoreError,
} from '../../core/index.js';
import { asText } from '../../data/index.js';
import { SchemaError } from '../../gate/index.js';
import { ModelError, ModelTimeoutError } from '../../model/index.js';
import { FieldError, MalformedPromptError, PromptFileError } from '../../prompt/index.js';
import { MissingVariablesError, TemplateSyntaxError } from '../../template/index.js';

const CONNECT_TIMEOUT_MS = 5_000;
/** A large push may keep a server silent for this long. */
const IDLE_TIMEOUT_MS = 120_000;

export interface RequestOptions {
  /** Give up after this long without a byte. */
  idleTimeoutMs?: number;
  /** The request does not keep the process alive. */
  background?: boolean;
  signal?: AbortSignal;
  /** The body, as JSON Lines. The fields then go in the query. */
  upload?: Readable;
}

type Reply = Pick<Dispatcher.ResponseData, 'statusCode' | 'headers'> & { body: AsyncIterable<Buffer> };

/** Sends requests to one server with one key. */
export class ApiClient {
  /** The server's address, without any credentials. */
  readonly address: string;
  readonly #authorization: string;
  readonly #pending = new Set<Promise<unknown>>();
  /** A serverless process has none: it could not tell whether a socket outlived a freeze. */
  readonly #pool: Agent | undefined;
  #closed = false;

  constructor(url: string, key: string | undefined, serverless = false) {
    if (!URL.canParse(url)) throw new InputError("The server's address is not a valid URL.");
    const { origin, pathname } = new URL(url);
    this.address = origin + pathname.replace(/(\/api|\/v1)?\/*$/, '');
    if (!key?.trim()) {
      const advice = 'Pass { key } or set CUECARD_KEY; an admin makes one with `cuecard keys create`.';
      throw new AccessError('unauthorized', `The server at ${this.address} needs a key. ${advice}`);
    }
    // A header carries bytes, so the key's UTF-8 goes as one character a byte.
    this.#authorization = Buffer.from(`Bearer ${key.trim()}`).toString('latin1');
    this.#pool = serverless ? undefined : new Agent({ connectTimeout: CONNECT_TIMEOUT_MS });
  }

  /** The reply's JSON. Throws the server's own error, or a retryable `StoreError` if it is out of reach. */
  async call<Result>(route: Route, fields: object, options?: RequestOptions): Promise<Result> {
    const work = this.#open(route, fields, options).then((response) => this.#read(response));
    if (!options?.background) this.#pending.add(work);
    return work.finally(() => this.#pending.delete(work)) as Promise<Result>;
  }

  /** The text of a successful reply, in pieces. */
  async stream(route: Route, fields: object, options?: RequestOptions): Promise<AsyncIterable<string>> {
    const { body } = await this.#open(route, fields, options, 'identity');
    return decode(body);
  }

  /** Lets the calls that have begun finish, and refuses any more. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#pending);
  }

  async #open(route: Route, fields: object, options: RequestOptions = {}, encoding = 'gzip'): Promise<Reply> {
    if (this.#closed) throw new StoreError('The store is closed. Open it again to use it.', { code: 'store_closed' });
    const { idleTimeoutMs = IDLE_TIMEOUT_MS, background = false, upload } = options;
    const [method, path] = route.split(' ');
    const inQuery = method === 'GET' || upload !== undefined;
    const body = inQuery ? upload : toJson(fields);

    // Undici's own timeouts leave a timer running after the request, which a serverless process must not have.
    const idle = new AbortController();
    const timer = setTimeout(
      () => idle.abort(new Error(`it was silent for ${idleTimeoutMs / 1000} seconds`)),
      idleTimeoutMs,
    ).unref();
    const signal = options.signal ? AbortSignal.any([options.signal, idle.signal]) : idle.signal;
    const fail = (cause: unknown): never => {
      clearTimeout(timer);
      throw this.#unreachable(idle.signal.reason ?? cause);
    };
    const response = await request(`${this.address}/api${path}${inQuery ? toQuery(fields) : ''}`, {
      method,
      headers: {
        authorization: this.#authorization,
        'accept-encoding': encoding,
        'content-type': upload ? 'application/jsonl' : 'application/json',
      },
      body,
      signal,
      dispatcher: this.#pool && !background ? this.#pool : singleUseAgent(signal, background),
      headersTimeout: 0,
      bodyTimeout: 0,
    }).catch(fail);

    async function* pieces(): AsyncGenerator<Buffer> {
      try {
        for await (const bytes of response.body) {
          timer.refresh();
          yield bytes;
        }
      } catch (cause) {
        fail(cause);
      } finally {
        clearTimeout(timer);
      }
    }
    const reply = { ...response, body: pieces() };
    if (reply.statusCode < 300) return reply;
    const failure = (await this.#read(reply)) as { error?: WireError } | undefined;
    throw failure?.error?.fault ? reviveError(failure.error) : this.#notCuecard(reply);
  }

  async #read(response: Reply): Promise<unknown> {
    const bytes = await buffer(response.body);
    if (response.statusCode === 204) return undefined;
    try {
      const isGzipped = response.headers['content-encoding'] === 'gzip';
      return JSON.parse(String(isGzipped ? await promisify(gunzip)(bytes) : bytes));
    } catch {
      throw this.#notCuecard(response);
    }
  }

  #unreachable(cause: unknown): CuecardError {
    if (cause instanceof CuecardError) return cause;
    const reason = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    const message = `The server at ${this.address} could not be reached: ${reason}. Check its address, and that it runs.`;
    return new StoreError(message, { code: 'store_unreachable', retryable: true, cause });
  }

  /** For an answer from a proxy, or from another program. Redirects are not followed with a key. */
  #notCuecard({ statusCode: status, headers }: Reply): CuecardError {
    const lead = `${this.address} answered with status ${status}`;
    if (status === 413 || status === 431) return new LimitError(`${lead}: the request is too large for it.`);
    if (status >= 500 || status === 429 || status === 408) {
      return new StoreError(`${lead}. The server may be down.`, { code: 'store_unreachable', retryable: true });
    }
    const advice = headers.location ? `It points to ${headers.location}.` : 'Check the address.';
    return new StoreError(`${lead}, but not as a Cuecard server does. ${advice}`);
  }
}

/** Opens a socket for one request. In the background it does not keep the process alive, as a pooled one would. */
function singleUseAgent(signal: AbortSignal, background: boolean): Agent {
  const connector = buildConnector({ timeout: 0, signal });
  const connect: typeof connector = (options, done) =>
    connector(options, (...result) => {
      if (background) result[1]?.unref();
      done(...result);
    });
  return new Agent({ pipelining: 0, connect });
}

async function* decode(body: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const bytes of body) yield decoder.decode(bytes, { stream: true });
}

function toQuery(fields: object): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return given.length > 0
    ? `?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, asText(value)]))}`
    : '';
}

function toJson(fields: object): string {
  try {
    return JSON.stringify(fields);
  } catch (cause) {
    throw new InputError(`The arguments must be plain JSON: ${messageOf(cause)}`, { cause });
  }
}

const CLASSES = new Map<string, { prototype: CuecardError }>(
  Object.entries({
    AccessError,
    ConflictError,
    FieldError,
    InputError,
    LimitError,
    MalformedPromptError,
    MissingVariablesError,
    ModelError,
    ModelTimeoutError,
    NotFoundError,
    OutputError,
    PromptFileError,
    RefusalError,
    SchemaError,
    StoreError,
    TemplateSyntaxError,
    ToolLoopError,
  }),
);

/** The server's error as an instance of its own class. Its constructor is not called, since that would change the message. */
function reviveError({ message, ...fields }: WireError): CuecardError {
  const error = Object.assign(new CuecardError(message, fields), fields);
  return Object.setPrototypeOf(error, (CLASSES.get(fields.name) ?? CuecardError).prototype);
}
