import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { InputError } from '../../core/index.js';
import { isObject, type JsonObject } from '../../data/index.js';
import type { AccessKey } from '../../store/index.js';
import { engineFor, type Http, type HttpHandler, type Services } from '../context.js';
import { disconnectSignal, readJsonFromSocket } from '../http/index.js';
import { answer, streamAnswer } from './answer.js';
import { chat } from './chat.js';
import { connect } from './connect.js';
import { mistyped, sendFailure, toFailure } from './errors.js';
import { FOLLOW_UPS, followUp } from './follow-ups.js';
import { findModel, listModels } from './models.js';
import { Owner } from './owner.js';
import { Ownership } from './ownership.js';
import { jsonModeOutput, readCall } from './read-call.js';
import { resourcesIn } from './resources.js';
import { responses } from './responses.js';
import type { Exchange, ServedApi } from './served-api.js';

export type GatewayRoute = [method: string, path: string, handle: HttpHandler];

export { resourcesOfCall } from './resources.js';

/** Gives a key's share of what the provider holds. */
export type OwnerOf = (key: AccessKey) => Owner;

export function trackOwners({ cuecard, log, closing, sharedIds = [] }: Services): OwnerOf {
  const { upstreamIds } = cuecard.store;
  if (!upstreamIds) throw new InputError('A gateway needs a SQLite or Postgres store.');
  const onError = (err: unknown): void => log.error({ err }, 'Could not store the owners of upstream ids');
  const ownership = new Ownership(upstreamIds, { closing, onError });
  return (key) => new Owner(ownership, key.id, sharedIds);
}

/** OpenAI's API in front of the runner. Keys and rate limits have been checked before a request gets here. */
export function gatewayRoutes({ cuecard, limits }: Services, ownerOf: OwnerOf): GatewayRoute[] {
  async function readBody(http: Http): Promise<JsonObject> {
    const body = (await readJsonFromSocket(http, limits.bodyBytes)) ?? {};
    if (!isObject(body)) throw new InputError('The body must be a JSON object.', { code: 'invalid_type' });
    return body;
  }

  async function create(http: Http, api: ServedApi): Promise<Response> {
    const { incoming, outgoing } = http.env;
    const signal = disconnectSignal(http);
    const body = await readBody(http);
    if (typeof (body.stream ?? false) !== 'boolean') throw mistyped('stream', 'a boolean');
    const request = api.read(body);
    const call = readCall(body, request, incoming.headers);
    const owner = ownerOf(http.get('caller'));
    const chain = api === responses ? await owner.checkReferences(body, request.items) : undefined;
    if (api === chat) await owner.checkResources(resourcesIn(body));
    const holdsAll = incoming.headers['x-cuecard-stream'] === 'checked';
    const exchange: Exchange = { api, body, request, plain: call.plain, holdsAll, owner, chain };

    const { options } = call;
    const engine = engineFor(cuecard, http.get('caller'));
    if (request.format.type === 'json_object') options.output = await jsonModeOutput(engine, call);
    options.signal = signal;
    options.connect = connect(cuecard.models, exchange);
    return sent(
      http,
      await (body.stream ? streamAnswer : answer)({ cuecard: engine, call, exchange, outgoing, signal }),
    );
  }

  async function follow(http: Http, method: string, route: string): Promise<Response> {
    const signal = disconnectSignal(http);
    const body = method === 'POST' && !route.endsWith('/cancel') ? await readBody(http) : undefined;
    const request = { method, route, params: http.req.param(), query: new URL(http.req.url).search, body };
    const owner = ownerOf(http.get('caller'));
    return sent(
      http,
      await followUp({ ...request, models: cuecard.models, owner, outgoing: http.env.outgoing, signal }),
    );
  }

  const engineOf = (http: Http) => engineFor(cuecard, http.get('caller'));

  return [
    ['POST', responses.protocol.path, (http) => create(http, responses)],
    ['POST', chat.protocol.path, (http) => create(http, chat)],
    ['GET', '/models', (http) => http.json({ object: 'list', data: listModels(engineOf(http).catalog) })],
    ['GET', '/models/:id{.+}', async (http) => http.json(await findModel(engineOf(http), http.req.param('id') ?? ''))],
    ...FOLLOW_UPS.map(([method, route]): GatewayRoute => [method, route, (http) => follow(http, method, route)]),
  ];
}

/** Writes an error in OpenAI's envelope. */
export function answerGatewayError(error: unknown, http: Http): Response {
  sendFailure(http.env.outgoing, toFailure(error));
  return sent(http, error);
}

/** The reply is on the socket already. An error that it reported goes to the log. */
function sent(http: Http, error: unknown): Response {
  if (error instanceof Error) http.set('error', error);
  return RESPONSE_ALREADY_SENT;
}
