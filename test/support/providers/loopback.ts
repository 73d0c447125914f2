import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** Parsed JSON, which these servers inspect freely. */
export type Wire = ReturnType<typeof JSON.parse>;

export interface ProviderCall {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: Wire;
  stream: boolean;
  model?: string;
  /** The conversation in one form for every protocol: system text first, and tool results as `tool`. */
  messages: { role: string; text: string }[];
  /** The schema that was sent for native structured output. */
  schema?: Wire;
  /** Resolves when the response has ended or the client has gone. */
  closed: Promise<unknown>;
}

export interface Answer {
  text?: string;
  toolCalls?: { name: string; arguments?: unknown; id?: string }[];
  /** Sent signed, and demanded back with the results of the tool calls. */
  reasoning?: string;
  /** A message before the final answer, on the Responses API. */
  commentary?: string;
  finish?: 'stop' | 'length' | 'refusal' | 'filtered';
  usage?: { input?: number; output?: number; cached?: number };
  logprobs?: { token: string; logprob: number }[];
  /** An HTTP error, in the provider's envelope. */
  status?: number;
  error?: { message?: string; code?: string; type?: string; param?: string };
  headers?: Record<string, string>;
  /** A body to send as it is. With the fault `stall` the connection then stays open. */
  raw?: string;
  /**
   * `hang` never answers. The others happen halfway through the body: it goes silent (`stall`), sends only padding
   * (`drip`), resets, ends cleanly (`cut`), reports an `error` in the stream, or floods the client (`endless`).
   */
  fault?: 'hang' | 'stall' | 'drip' | 'reset' | 'cut' | 'error' | 'endless';
  /** A pause before each frame. */
  delayMs?: number;
}

export type Answers = (string | Answer)[] | ((call: ProviderCall) => string | Answer | Promise<string | Answer>);

/** An answer with its defaults filled in, and its text cut into a stream's pieces. */
export interface Reply extends Answer {
  text: string;
  pieces: string[];
  toolCalls: { name: string; arguments: string; id: string }[];
  usage: { input: number; output: number; cached: number };
  /** Counts the calls to this server, for making ids. */
  serial: number;
}

export interface Protocol {
  basePath: string;
  keyOf(headers: IncomingHttpHeaders): unknown;
  badKey(key: unknown): Answer;
  errorBody(answer: Answer): Wire;
  /** Answers a route that needs no model, or gives undefined. */
  serve?(call: ProviderCall): Wire;
  /** Checks a request against the provider's rules, and says what it asks. */
  read(call: ProviderCall): Partial<ProviderCall>;
  body(reply: Reply, call: ProviderCall): Wire;
  frames(reply: Reply, call: ProviderCall): string[];
  errorFrame(call: ProviderCall): string;
}

export interface ProviderServer {
  baseURL: string;
  apiKey: string;
  config: { baseURL: string; apiKey: string };
  /** Every request, refused ones too. */
  calls: ProviderCall[];
  openRequests(): number;
  close(): Promise<void>;
}

class Refusal {
  constructor(readonly answer: Answer) {}
}

/** Refuses the request unless `rule` holds. */
export function enforce(
  rule: unknown,
  message: string,
  { status = 400, ...error }: Answer['error'] & { status?: number } = {},
): asserts rule {
  if (!rule) throw new Refusal({ status, error: { message, ...error } });
}

export function frame(data: Wire, event?: string): string {
  return `${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`;
}

/** The text of a string, or of a list of parts. */
export function textIn(content: Wire): string {
  return typeof content === 'string' ? content : (content ?? []).map((part: Wire) => part.text ?? '').join('');
}

export function piecesOf(text: string): string[] {
  return text.match(/[\s\S]{1,8}/gu) ?? [];
}

/** Every schema in a schema, itself included, with the number of objects and arrays around it. */
export function* subschemas(schema: Wire, depth = 0): Iterable<[Wire, number]> {
  yield [schema, depth];
  const members = [...Object.values(schema.properties ?? {}), ...[schema.items ?? []].flat()];
  const others = [
    schema.anyOf ?? [],
    schema.oneOf ?? [],
    schema.allOf ?? [],
    Object.values(schema.$defs ?? schema.definitions ?? {}),
  ];
  for (const member of members) yield* subschemas(member, depth + 1);
  for (const other of others.flat()) yield* subschemas(other, depth);
}

/** A simulated provider on a free loopback port. */
export async function startLoopback(protocol: Protocol, answers: Answers, apiKey: string): Promise<ProviderServer> {
  const calls: ProviderCall[] = [];
  let open = 0;
  let answered = 0;

  async function decide(call: ProviderCall, body: string): Promise<Answer> {
    try {
      const key = protocol.keyOf(call.headers);
      call.body = body ? JSON.parse(body) : undefined;
      if (key !== apiKey) return protocol.badKey(key);
      const served = protocol.serve?.(call);
      if (served) return { raw: JSON.stringify(served) };
      Object.assign(call, protocol.read(call));
      const answer = typeof answers === 'function' ? await answers(call) : answers[answered++];
      enforce(answer !== undefined, 'The test has no answer left.');
      return typeof answer === 'string' ? { text: answer } : answer;
    } catch (error) {
      return error instanceof Refusal ? error.answer : { status: 400, error: { message: String(error) } };
    }
  }

  const server = createServer(async (request, response) => {
    open++;
    const closed = once(response, 'close').finally(() => open--);
    const { method = '', url: path = '', headers } = request;
    const call: ProviderCall = { method, path, headers, body: undefined, stream: false, messages: [], closed };
    const body = await readText(request).catch(() => '');
    const serial = calls.push(call);
    const answer = await decide(call, body);
    if (answer.fault === 'hang') return;
    const streams = call.stream && !answer.status;
    const type = streams ? 'text/event-stream' : 'application/json';
    response.writeHead(answer.status ?? 200, {
      'content-type': type,
      'x-request-id': `req_${serial}`,
      ...answer.headers,
    });
    if (answer.raw !== undefined) return void response[answer.fault === 'stall' ? 'write' : 'end'](answer.raw);
    if (answer.status) return void response.end(JSON.stringify(protocol.errorBody(answer)));
    const reply = toReply(answer, serial);
    const frames = streams ? protocol.frames(reply, call) : [JSON.stringify(protocol.body(reply, call))];
    await play(response, answer, { frames, errorFrame: protocol.errorFrame(call) });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const baseURL = `http://127.0.0.1:${(server.address() as AddressInfo).port}${protocol.basePath}`;
  return {
    baseURL,
    apiKey,
    config: { baseURL, apiKey },
    calls,
    openRequests: () => open,
    async close() {
      const stopped = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await stopped;
    },
  };
}

function toReply(answer: Answer, serial: number): Reply {
  const { text = '', toolCalls = [] } = answer;
  return {
    ...answer,
    serial,
    text,
    pieces: piecesOf(text),
    usage: { input: 10, output: 5, cached: 0, ...answer.usage },
    toolCalls: toolCalls.map(({ name, arguments: input = {}, id }, at) => ({
      name,
      id: id ?? `call_${serial}_${at + 1}`,
      arguments: typeof input === 'string' ? input : JSON.stringify(input),
    })),
  };
}

const MAX_PADDING = 2_000;

async function play(
  response: ServerResponse,
  { fault, delayMs }: Answer,
  { frames, errorFrame }: { frames: string[]; errorFrame: string },
): Promise<void> {
  const [whole = ''] = frames;
  const half = frames.length > 1 ? frames.slice(0, Math.ceil(frames.length / 2)) : [whole.slice(0, whole.length / 2)];
  for (const piece of fault ? half : frames) {
    if (delayMs) await sleep(delayMs);
    if (response.destroyed) return;
    response.write(piece);
  }
  if (fault === 'stall') return;
  if (fault === 'reset') return void setTimeout(() => response.socket?.resetAndDestroy(), 50);
  if (fault === 'error') response.write(errorFrame);
  if (fault === 'drip' || fault === 'endless') {
    const padding = fault === 'drip' ? '\n' : ' '.repeat(2 ** 17);
    for (let sent = 0; sent < MAX_PADDING && !response.destroyed; sent++) {
      await new Promise((resolve) => response.write(padding, resolve));
      if (fault === 'drip') await sleep(10);
    }
  }
  response.end();
}
