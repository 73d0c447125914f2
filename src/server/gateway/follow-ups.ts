import type { ServerResponse } from 'node:http';
import { AbortedError } from '../../core/index.js';
import { type JsonObject, objectOf, parseJson } from '../../data/index.js';
import {
  type Endpoint,
  type Models,
  type ProviderResponse,
  RESPONSES,
  readFrames,
  readStream,
  readText,
  requestProvider,
  toModelError,
} from '../../model/index.js';
import { EventStream, sendJson } from '../http/index.js';
import { RequestError, sendFailure, toFailure, withoutKey } from './errors.js';
import { optionalString, withoutWithheld } from './fields.js';
import type { Owner } from './owner.js';
import { qualify } from './read-call.js';
import { responses } from './responses.js';

/** The other routes that OpenAI's SDKs call. `:id` must be the key's own, and an item is reached only through it. */
export const FOLLOW_UPS = [
  ['POST', '/responses/compact'],
  ['POST', '/responses/input_tokens'],
  ['GET', '/responses/:id'],
  ['DELETE', '/responses/:id'],
  ['GET', '/responses/:id/input_items'],
  ['POST', '/responses/:id/cancel'],
  ['POST', '/conversations'],
  ['GET', '/conversations/:id'],
  ['POST', '/conversations/:id'],
  ['DELETE', '/conversations/:id'],
  ['GET', '/conversations/:id/items'],
  ['POST', '/conversations/:id/items'],
  ['GET', '/conversations/:id/items/:item'],
  ['DELETE', '/conversations/:id/items/:item'],
] as const;

export interface FollowUp {
  method: string;
  route: string;
  params: { id?: string; item?: string };
  /** With its question mark, or empty. */
  query: string;
  body?: JsonObject;
  models: Models;
  owner: Owner;
  outgoing: ServerResponse;
  signal: AbortSignal;
}

/** Throws what is wrong with the request. Resolves with the upstream's error, if it had to report one. */
export async function followUp(request: FollowUp): Promise<unknown> {
  const { method, route, params, body, owner, outgoing, signal } = request;
  const { id = '', item = '' } = params;
  if (id) await owner.require(route.startsWith('/responses') ? 'Response' : 'Conversation', id);
  if (!/^[\w-]*$/.test(item)) throw new RequestError('item_id', "That is not an item's id.");
  if (body) await owner.checkReferences(body, [body.input, body.items].flat());

  const model = optionalString(body?.model, 'model');
  const endpoint = endpointOf(request.models, model);
  const path = route.replace(':item', item).replace(':id', encodeURIComponent(id)) + request.query;
  const sent = body && { ...withoutWithheld(body), model: model && endpoint.modelId };
  try {
    const response = await requestProvider(endpoint, { method, path, body: sent && JSON.stringify(sent), signal });
    if (response.contentType.startsWith('text/event-stream')) {
      return await resume(request, response, endpoint);
    }
    const text = await readText(response);
    const reply = objectOf(parseJson(text));
    if (route === '/conversations') await owner.claimConversation(reply.id, '');
    else if (method === 'DELETE' && !item) owner.release(id);
    else if (id && reply.object === 'response') owner.claimItems(reply);
    sendJson(outgoing, response.status, {}, withoutKey(text, endpoint.apiKey));
    return undefined;
  } catch (thrown) {
    const error = signal.aborted ? new AbortedError() : toModelError(thrown, endpoint);
    sendFailure(outgoing, toFailure(error, true));
    return error;
  }
}

function endpointOf(models: Models, model: string | undefined): Endpoint {
  const name = model ? qualify(model) : 'openai/responses';
  const endpoint = name.startsWith('openai/') ? models.endpoint(name, 'responses') : undefined;
  if (endpoint) return endpoint;
  throw new RequestError('model', 'Only an openai/ model can serve this route. Name one.', 'unsupported_parameter');
}

/** Relays the stream of a background response. */
async function resume(
  { outgoing, signal, owner }: FollowUp,
  response: ProviderResponse,
  endpoint: Endpoint,
): Promise<unknown> {
  const events = new EventStream(outgoing, signal, () => ({}));
  const encoder = responses.encoder({});
  try {
    const groups = readStream(readFrames(response, RESPONSES, endpoint), RESPONSES.streamReader(endpoint));
    for await (const frames of groups) {
      for (const { frame } of frames) {
        owner.claimItems(objectOf(frame.response));
        await events.send(withoutKey(encoder.frame(frame), endpoint.apiKey));
      }
    }
    events.end();
    return undefined;
  } catch (thrown) {
    const error = signal.aborted ? new AbortedError() : toModelError(thrown, endpoint);
    events.end(encoder.fail(toFailure(error).error));
    return error;
  } finally {
    events.close();
  }
}
