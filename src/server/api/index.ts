import { Hono } from 'hono';
import { type InputSchema, inputOf, loadSchemas, OPERATIONS, type Operation } from '../../contract/index.js';
import { InputError } from '../../core/index.js';
import { isRecord, type JsonObject } from '../../data/index.js';
import { hasRole, refuseOtherOrigins, requireRole } from '../access/index.js';
import { engineFor, type Http, type ServerEnv } from '../context.js';
import { disconnectSignal, noSuchRoute, readJsonBody, reply, streamEvents, streamText } from '../http/index.js';
import type { ApiServices } from './handler.js';

export const API_ROUTES = OPERATIONS.map((operation) => {
  const [method, path] = operation.route.split(' ') as ['GET' | 'POST', string];
  return { method, path, operation };
});

/** A route for each operation of the contract. The origin, key and role are checked before the body is read. */
export function apiRoutes(services: ApiServices): Hono<ServerEnv> {
  const api = new Hono<ServerEnv>();
  for (const { method, path, operation } of API_ROUTES) {
    api.on(method, path, async (http) => {
      refuseOtherOrigins(http);
      if (operation.role !== 'anyone')
        requireRole(await services.auth.authenticate(http), operation.role, `use /api${path}`);
      const fields = await readFields(http, operation, services);

      // The handlers and Zod take over 10 MB, which a replica that serves only the gateway never needs.
      const { callOperation } = await import('./call-operation.js');
      const caller = http.get('caller');
      const cuecard = engineFor(services.cuecard, caller);
      const context = { ...services, cuecard, http, caller, signal: disconnectSignal(http) };
      const result = await callOperation(operation, fields, context);
      if (operation.stream === 'events') return streamEvents(http, result as AsyncIterable<{ type: string }>);
      if (operation.stream === 'jsonl') return streamText(http, result as AsyncIterable<string>, 'application/jsonl');
      return reply(http, result);
    });
  }
  return api.all('*', noSuchRoute);
}

/** The request's fields. They are not yet checked. */
async function readFields(http: Http, operation: Operation, { limits }: ApiServices): Promise<JsonObject> {
  const { maxBody = limits.bodyBytes, upload } = operation;
  const { shape } = inputOf(operation, await loadSchemas());

  let fields: unknown;
  if (operation.route.startsWith('GET') || upload) fields = readQuery(http, shape);
  else fields = await readJsonBody(http, maxBody === 'batch' ? limits.batchBytes : maxBody);
  if (!isRecord(fields)) throw new InputError("The request's body must be a JSON object.");
  return { ...(await limitFields(http, operation, fields)), ...(upload && { [upload]: http.req.raw.body }) };
}

/** The fields, limited to what the request's caller may ask and signed with the caller's name. */
export async function limitFields(http: Http, operation: Operation, fields: JsonObject): Promise<JsonObject> {
  const { forEditor, logged } = operation;
  const { shape } = inputOf(operation, await loadSchemas());
  const caller = http.get('caller');
  http.set('isChange', logged || 'actor' in shape);
  const requireAdmin = (action: string): void => requireRole(caller, 'admin', action);
  return {
    ...(forEditor && !hasRole(caller, 'admin') ? forEditor(fields, requireAdmin) : fields),
    ...('actor' in shape && { actor: caller.name }),
  };
}

/** A query has only text. It is read as a number or a boolean for a field that does not take the text itself. */
function readQuery(http: Http, shape: InputSchema['shape']): JsonObject {
  const fields = Array.from(new URL(http.req.url).searchParams, ([name, text]) => {
    if (!Object.hasOwn(shape, name) || shape[name]?.safeParse(text).success) return [name, text];
    if (text === 'true' || text === 'false') return [name, text === 'true'];
    return [name, text.trim() === '' || Number.isNaN(Number(text)) ? text : Number(text)];
  });
  return Object.fromEntries(fields);
}
