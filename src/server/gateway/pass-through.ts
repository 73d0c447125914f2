import type { Origins } from '../../agent/index.js';
import type { Message } from '../../core/index.js';
import { defined, isObject, type JsonObject, objectOf, objectsOf, unlessEmpty, withFields } from '../../data/index.js';
import {
  BREAKPOINT,
  type Endpoint,
  httpSend,
  isWhole,
  type Model,
  type ModelEvent,
  type ModelReply,
  type ModelRequest,
  originalsOf,
  type Plan,
  type Protocol,
  plannedModel,
  protocolTransport,
  type ReadFrame,
  relayed,
  type Send,
} from '../../model/index.js';
import { isCarriedState } from './carried-state.js';
import { selectTurns } from './chained-turns.js';
import { withoutNulls, withoutWithheld } from './fields.js';
import type { Exchange } from './served-api.js';

const MAX_OPENING_FRAMES = 2;

/** Serves a client from an upstream that speaks its protocol. Whatever the gateway does not know goes through unread. */
export function passThrough(exchange: Exchange, endpoint: Endpoint, origins: Origins): Model {
  const { api, body, request: asked, plain, owner, chain } = exchange;
  const items = objectsOf(asked.items);
  // Plain text may be joined to a neighbour, for a model that wants turns to alternate.
  const originals = originalsOf(
    origins.input,
    items.map((item) => (isPlainText(item) ? undefined : item)),
  );
  /** Digests of the prompt's turns that the provider holds after this request. */
  let held = chain?.turns ?? '';
  let stored = true;

  function prepare(request: ModelRequest): ModelRequest {
    // The client's own tools and format go as they are. The plan only has to know of the tools.
    const ownTools = objectsOf(body.tools).map((tool) => ({
      name: String(objectOf(tool.function ?? tool).name),
      parameters: {},
      strict: false,
    }));
    const tools = plain ? undefined : body.tools == null ? request.tools : ownTools;
    return withFields(request, { originals, tools, schema: asked.format.type ? undefined : request.schema });
  }

  function write(plan: Plan, stream: boolean): JsonObject {
    // The gate would take those nulls out, which it cannot do to text that has been sent.
    exchange.holdsAll ||= plan.nullForAbsent;
    const sent = plain ? writePlain(plan, stream) : overStored(exchange, writeExpanded(plan, stream));
    sent.model = endpoint.modelId;
    const input = sent[api.itemsField];
    if (Array.isArray(input)) sent[api.itemsField] = input.flatMap(withoutCarriedState);
    stored = sent.store !== false || sent.background === true;
    return sent;
  }

  /** After the first request: the rejected reply and the gate's reasons. A conversation has kept all but the reasons. */
  function addedTurns({ messages }: Plan): readonly Message[] {
    const added = messages.slice(exchange.firstLength);
    return chain?.conversation ? added.slice(-1) : added;
  }

  function writePlain(plan: Plan, stream: boolean): JsonObject {
    const added = addedTurns(plan);
    const written = api.protocol.write({ ...plan, messages: added, cacheMark: undefined }, stream);
    const sent = withStreamOptions(withoutWithheld(body), written);
    if (added.length > 0) sent[api.itemsField] = [chain?.conversation ? [] : items, written[api.itemsField]].flat();
    return sent;
  }

  /** Chat takes the messages as they are. A Responses chain keeps its items, so each of the prompt's is sent once. */
  function writeExpanded(plan: Plan, stream: boolean): JsonObject {
    if (api.name === 'chat') return api.protocol.write(plan, stream);
    const { stable } = plan;
    const messages = plan.messages.slice(0, exchange.firstLength);
    const system = messages[0]?.role === 'system' && stable > 0 ? messages[0] : undefined;
    const rest = messages.slice(stable);
    const own = new Set(origins.input);
    const template = rest.filter((message) => !own.has(message));
    const send = selectTurns({ examples: exchange.version?.examples, template, input: origins.input }, chain?.turns);
    held = send.held;
    const turns = [
      // The client's leading system items stay items: unlike `instructions`, they last for the rest of a chain.
      ...origins.input.slice(0, origins.input.length - (rest.length - template.length)),
      ...(send.examples ? messages.slice(system ? 1 : 0, stable) : []),
      ...(send.template ? rest : rest.filter((message) => own.has(message))),
    ];
    const added = addedTurns(plan);
    // OpenAI refuses a request that has only instructions.
    if (turns.length === 0 && !chain && system)
      return api.protocol.write({ ...plan, messages: [system, ...added] }, stream);

    const resent = chain?.conversation && added.length > 0 ? [] : turns;
    const written = api.protocol.write({ ...plan, messages: [...resent, ...added] }, stream);
    const input = objectsOf(written.input);
    const marksSystem = system !== undefined && plan.cacheMark === system && !chain;
    return withFields(written, {
      instructions: origins.system || undefined,
      input: marksSystem ? markStart(input) : input,
    });
  }

  const post = httpSend(endpoint, api.protocol);
  const send: Send = async (sent, plan) => {
    const answer = await post(sent, plan);
    if (!sent.stream || !isWhole(answer)) return answer;
    // Throws if it is an error, or no reply at all.
    api.protocol.read(answer, endpoint);
    return [api.toFrames(answer)];
  };
  const protocol: Protocol = { ...api.protocol, write };
  const known = plain ? { ...endpoint, capabilities: { ...endpoint.capabilities, alternates: false } } : endpoint;
  const planned = plannedModel(known, protocolTransport(protocol, { model: endpoint, send, relay: true }));

  function claim(response: JsonObject): void {
    if (api.name === 'responses') owner.claimResponse(response, { stored, turns: held });
  }

  async function accept(read: ModelReply): Promise<ModelReply> {
    const reply = api.withOpenCalls?.(read) ?? read;
    exchange.reply = reply.problem ? undefined : reply.raw;
    claim(objectOf(reply.raw));
    if (chain?.conversation && held !== chain.turns) await owner.claimConversation(chain.conversation, held);
    return reply;
  }

  return {
    ...planned,
    generate: async (request) => accept(await planned.generate(prepare(request))),
    stream: (request) => relayEvents(exchange, planned.stream(prepare(request)), { claim, accept }),
  };
}

async function* relayEvents(
  { api, body }: Exchange,
  events: AsyncIterable<ModelEvent>,
  { claim, accept }: { claim(response: JsonObject): void; accept(reply: ModelReply): Promise<ModelReply> },
): AsyncIterable<ModelEvent> {
  // Frames that only open the stream wait for one that says something: until then, another model can take over.
  let opening: ReadFrame[] | undefined = body.background ? undefined : [];
  for await (const event of events) {
    if (event.type !== 'raw') {
      yield event.type === 'finish' ? { type: 'finish', reply: await accept(event.reply) } : event;
      continue;
    }
    const arrived = event.frame as ReadFrame[];
    // Its id is out from the first frame, and can be cancelled or resumed from then on.
    for (const { frame } of arrived) if (frame.type === 'response.created') claim(objectOf(frame.response));
    const frames: ReadFrame[] = opening ? [...opening, ...arrived] : arrived;
    const waits = frames.length <= MAX_OPENING_FRAMES && frames.every(({ frame }) => api.onlyOpens(frame));
    opening = opening && waits ? frames : undefined;
    if (!opening) yield relayed(frames);
  }
}

function isPlainText({ role, content, ...more }: JsonObject): boolean {
  return (role === 'user' || role === 'assistant') && typeof content === 'string' && Object.keys(more).length === 0;
}

/** `instructions` cannot carry a cache mark, so the input opens with an empty part that does. */
function markStart([first, ...rest]: JsonObject[]): unknown[] {
  if (!first?.role || first.role === 'assistant') return [first, ...rest];
  const parts = typeof first.content === 'string' ? [{ type: 'input_text', text: first.content }] : first.content;
  return [{ ...first, content: [{ type: 'input_text', text: '', ...BREAKPOINT }, parts].flat() }, ...rest];
}

/** What a translated reply carried for another model means nothing to this one. */
function withoutCarriedState(item: unknown): unknown[] {
  if (!isObject(item)) return [item];
  if (isCarriedState(item.encrypted_content)) return [];
  return [
    isCarriedState(objectsOf(item.reasoning_details)[0]?.data) ? { ...item, reasoning_details: undefined } : item,
  ];
}

/** The client's fields over those that were written for the plan, which has the client's settings in it already. */
function overStored({ api, body, metadata }: Exchange, written: JsonObject): JsonObject {
  const own: JsonObject = {};
  for (const [key, value] of Object.entries(withFields(withoutWithheld(body), { metadata }))) {
    if (value == null || api.plannedFields.includes(key)) continue;
    own[key] = MERGED.includes(key) && isObject(value) ? { ...objectOf(written[key]), ...withoutNulls(value) } : value;
  }
  const sent = withFields(written, own);
  // The effort is the plan's: the nearest that the model has.
  if (isObject(sent.reasoning)) {
    sent.reasoning = unlessEmpty(defined({ ...sent.reasoning, effort: objectOf(written.reasoning).effort }));
  }
  if (api.name === 'chat') {
    // OpenAI refuses an empty list here, which only served to clear the stored tools; and metadata that it is not to store.
    if (objectsOf(sent.tools).length === 0) sent.tools = undefined;
    if (sent.store !== true) sent.metadata = undefined;
  }
  return withStreamOptions(sent, written);
}

const MERGED = ['text', 'reasoning', 'metadata'];

/** The run's record needs the token counts, whether or not the client asked for them. */
function withStreamOptions(sent: JsonObject, { stream_options }: JsonObject): JsonObject {
  if (stream_options) sent.stream_options = { ...objectOf(sent.stream_options), ...stream_options };
  return sent;
}
