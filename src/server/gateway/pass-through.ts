import { Readable } from 'node:stream';
import type { Origins } from '../../agent/index.js';
import { type JsonObject, objectOf } from '../../data/index.js';
import {
  abortableOf,
  type Endpoint,
  type Model,
  type ModelEvent,
  type ModelReply,
  type ModelRequest,
  type ProviderResponse,
  readJson,
  refusesSchema,
  toOpenAiSchema,
} from '../../model/index.js';
import type { Exchange } from './exchange.js';
import { callUpstream, identityOf } from './upstream.js';
import { type Expansion, expand, upstreamBody } from './upstream-body.js';

/** Serves a client from an upstream that speaks its protocol. Whatever the gateway does not know goes through unread. */
export function passThrough(exchange: Exchange, endpoint: Endpoint, origins: Origins): Model {
  const { protocol, body, asked, owner, chain } = exchange;
  const identity = identityOf(endpoint);
  exchange.providerKey = endpoint.apiKey;
  let first: { expansion: Expansion; length: number } | undefined;
  let nullForAbsent = false;
  let stored = true;

  /** A request after the first adds the rejected reply and the gate's reasons. */
  function expansionOf(request: ModelRequest): Expansion {
    first ??= { expansion: expand(exchange, request, origins), length: request.messages.length };
    const { expansion, length } = first;
    if (request.messages.length === length) return expansion;
    // A conversation has kept all but the reasons.
    const added = request.messages.slice(chain?.conversation ? -1 : length).flatMap(protocol.writeTurn);
    return { ...expansion, items: chain?.conversation ? added : [...expansion.items, ...added] };
  }

  async function post(request: ModelRequest, schema = nativeSchema(request)): Promise<ProviderResponse> {
    const fields = protocol.storedFields(
      { settings: request.settings, tools: request.tools, schema: schema ?? undefined },
      endpoint.provider,
    );
    const sent = upstreamBody(exchange, { stored: fields, expansion: expansionOf(request), endpoint });
    stored = sent.store !== false || sent.background === true;
    nullForAbsent = schema !== null && endpoint.protocol === 'openai' && toOpenAiSchema(schema)?.nullForAbsent === true;
    // The gate would take those nulls out, which it cannot do to text that has been sent.
    exchange.holdsAll ||= nullForAbsent;
    try {
      return await callUpstream(endpoint, { path: protocol.path, body: sent, signal: abortableOf(request) }, exchange);
    } catch (error) {
      if (!schema || !refusesSchema(error)) throw error;
      exchange.rejection = undefined;
      return post(request, null);
    }
  }

  /** The stored schema, unless the request has a format of its own, or a grammar would stop the model calling tools. */
  function nativeSchema({ schema, tools }: ModelRequest): JsonObject | null {
    const offered = body.tools ?? tools;
    const blocksTools = endpoint.protocol === 'chat' && Array.isArray(offered) && offered.length > 0;
    return !schema || asked.format.type || blocksTools ? null : schema;
  }

  function claim(response: JsonObject): void {
    if (protocol.name === 'responses') owner.claimResponse(response, { stored, turns: first?.expansion.held ?? '' });
  }

  async function accept(reply: JsonObject): Promise<void> {
    exchange.reply = reply;
    claim(reply);
    const held = first?.expansion.held ?? '';
    if (chain?.conversation && held !== chain.turns) await owner.claimConversation(chain.conversation, held);
  }

  async function generate(request: ModelRequest): Promise<ModelReply> {
    const whole = objectOf(await readJson(identity, await post(request)));
    const reply = protocol.readReply(identity, whole);
    await accept(whole);
    reply.nullForAbsent = nullForAbsent;
    reply.promptVersion = undefined;
    return reply;
  }

  /** Some servers ignore `stream`, and answer whole. */
  async function eventsOf(response: ProviderResponse): Promise<AsyncIterable<ModelEvent>> {
    if (!String(response.headers()['content-type']).startsWith('application/json')) {
      return protocol.readStream(identity, response);
    }
    const whole = objectOf(await readJson(identity, response));
    // Throws if it is an error, or no reply at all.
    protocol.readReply(identity, whole);
    return protocol.readFrames(identity, Readable.from(protocol.toFrames(whole)));
  }

  async function* stream(request: ModelRequest): AsyncIterable<ModelEvent> {
    let last: JsonObject = {};
    for await (const event of await eventsOf(await post(request))) {
      if (event.type === 'raw') {
        last = objectOf(event.frame);
        // Its id is out from the first frame, and can be cancelled or resumed from then on.
        if (last.type === 'response.created') claim(objectOf(last.response));
      }
      if (event.type !== 'finish') yield event;
      else {
        const whole = protocol.collect(event.reply, last);
        const { toolCalls, finish } = protocol.readReply(identity, whole);
        await accept(whole);
        const awaited = finish === 'tool-calls' && { toolCalls, finish };
        yield { type: 'finish', reply: { ...event.reply, ...awaited, nullForAbsent, promptVersion: undefined } };
      }
    }
  }

  return { id: identity.id, redact: identity.redact, generate, stream };
}
