import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import { InputError } from '../../core/index.js';
import { isObject, type JsonObject } from '../../model/index.js';
import type { ServerEnv, Services } from '../context.js';
import { disconnectSignal, readJson } from '../http/index.js';
import { answer, streamAnswer } from './answer.js';
import { chat } from './chat/index.js';
import { connect } from './connect.js';
import { mistyped, toFailure } from './errors.js';
import type { Exchange } from './exchange.js';
import { FOLLOW_UPS, followUp } from './follow-ups.js';
import { findModel, listModels } from './models.js';
import { Owner } from './owner.js';
import { Ownership } from './ownership.js';
import type { Protocol } from './protocol.js';
import { jsonModeOutput, readCall } from './read-call.js';
import { responses } from './responses/index.js';
import { sendFailure } from './send.js';

/** OpenAI's API in front of the runner. Keys and rate limits have been checked before a request gets here. */
export function createGateway({ cuecard, log, limits, closing }: Services): Hono<ServerEnv> {
  const { upstreamIds } = cuecard.store;
  if (!upstreamIds) throw new InputError('A gateway needs a SQLite or Postgres store.');
  const onError = (err: unknown): void => log.error({ err }, 'Could not store the owners of upstream ids');
  const ownership = new Ownership(upstreamIds, { closing, onError });

  async function readBody(c: Context<ServerEnv>): Promise<JsonObject> {
    const body = (await readJson(c, limits.bodyBytes)) ?? {};
    if (!isObject(body)) throw new InputError('The body must be a JSON object.', { code: 'invalid_type' });
    return body;
  }

  async function create(c: Context<ServerEnv>, protocol: Protocol): Promise<Response> {
    const { incoming, outgoing } = c.env;
    const signal = disconnectSignal(c);
    const body = await readBody(c);
    if (typeof (body.stream ?? false) !== 'boolean') throw mistyped('stream', 'a boolean');
    const asked = protocol.read(body);
    const call = readCall(body, asked, incoming.headers);
    const owner = new Owner(ownership, c.get('caller').id);
    const chain = protocol === responses ? await owner.admit(body, asked.items) : undefined;
    const live = body.stream === true && incoming.headers['x-cuecard-stream'] === 'live';
    const exchange: Exchange = { protocol, body, asked, plain: call.plain, live, owner, chain };

    const { options } = call;
    if (asked.format.type === 'json_object') options.output = await jsonModeOutput(cuecard, call);
    if (live) options.maxReasks = 0;
    options.signal = signal;
    options.connect = connect(cuecard.models, exchange);
    return sent(c, await (body.stream ? streamAnswer : answer)({ cuecard, call, exchange, outgoing, signal }));
  }

  const gateway = new Hono<ServerEnv>();
  for (const protocol of [responses, chat]) gateway.post(protocol.path, (c) => create(c, protocol));
  gateway.get('/models', (c) => c.json({ object: 'list', data: listModels(cuecard.catalog) }));
  gateway.get('/models/:id{.+}', (c) => c.json(findModel(cuecard.catalog, c.req.param('id'))));
  for (const [method, route] of FOLLOW_UPS) {
    gateway.on(method, route, async (c) => {
      const signal = disconnectSignal(c);
      const body = method === 'POST' && !route.endsWith('/cancel') ? await readBody(c) : undefined;
      const request = { method, route, params: c.req.param(), query: new URL(c.req.url).search, body };
      const owner = new Owner(ownership, c.get('caller').id);
      return sent(c, await followUp({ ...request, models: cuecard.models, owner, outgoing: c.env.outgoing, signal }));
    });
  }
  return gateway.onError((error, c) => {
    sendFailure(c.env.outgoing, toFailure(error));
    return sent(c, error);
  });
}

/** The reply is on the socket already. An error that it reported goes to the log. */
function sent(c: Context<ServerEnv>, error: unknown): Response {
  if (error instanceof Error) c.set('error', error);
  return RESPONSE_ALREADY_SENT;
}
