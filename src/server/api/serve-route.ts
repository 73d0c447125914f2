import { z } from 'zod';
import { InputError } from '../../core/index.js';
import { isRecord } from '../../data/index.js';
import { refuseOtherOrigins, requireRole } from '../access/index.js';
import type { Http } from '../context.js';
import { disconnectSignal, readJson, reply } from '../http/index.js';
import type { ApiServices, Fields, Route } from './route.js';

/** The one way in to every API route: origin, key and role are settled before the body is read. */
export async function serveRoute(route: Route, http: Http, services: ApiServices): Promise<Response> {
  refuseOtherOrigins(http);
  if (route.role !== 'anyone') requireRole(await services.door.admit(http), route.role, `use /api${route.path}`);
  http.set('isChange', route.signed);

  const { bodyBytes, batchBytes } = services.limits;
  const maxBody = route.maxBody === 'batch' ? batchBytes : (route.maxBody ?? bodyBytes);
  const fields = route.method === 'GET' || route.lines ? readQuery(http, route) : await readJson(http, maxBody);
  if (!isRecord(fields)) throw new InputError("The request's body must be a JSON object.");

  const scope = { ...services, http, caller: http.get('caller'), signal: disconnectSignal(http) };
  const result = await route.handle(fields, scope);
  return result instanceof Response ? result : reply(http, result);
}

/** A query has only text. What does not read as its field's type stays text, and is refused as such. */
function readQuery(http: Http, { input }: Route): Fields {
  const fields = Array.from(new URL(http.req.url).searchParams, ([name, text]) => {
    const field = Object.hasOwn(input.shape, name) ? input.shape[name] : undefined;
    const type = field instanceof z.ZodOptional ? field.unwrap() : field;
    if (type instanceof z.ZodNumber && text.trim() !== '' && !Number.isNaN(Number(text))) return [name, Number(text)];
    if (type instanceof z.ZodBoolean && (text === 'true' || text === 'false')) return [name, text === 'true'];
    return [name, text];
  });
  return Object.fromEntries(fields);
}
