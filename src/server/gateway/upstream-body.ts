import type { Origins } from '../../agent/index.js';
import type { Message } from '../../core/index.js';
import { isObject, type JsonObject, objectOf } from '../../data/index.js';
import type { Endpoint, ModelRequest } from '../../model/index.js';
import { selectTurns } from './chained-turns.js';
import type { Exchange } from './exchange.js';

/** `prompt` is ours. An upstream that is itself a proxy would take the others as an address, a header or a key. */
const WITHHELD = /^(prompt|__proto__|(api_?)?base(_?url)?|api_?(key|url)|(extra_)?headers)$/i;

export interface Expansion {
  /** The system text, for a protocol that has a field for it. */
  instructions?: string;
  /** The prompt's turns and the client's own items, in order. */
  items: unknown[];
  /** Digests of the prompt's turns that the provider holds after this request. */
  held: string;
}

/** Puts the prompt's turns around the client's items, which stay exactly as they arrived. */
export function expand(exchange: Exchange, { messages, stable }: ModelRequest, origins: Origins): Expansion {
  const { protocol, asked, chain, version } = exchange;
  if (exchange.plain) return { instructions: asked.instructions, items: asked.items, held: chain?.turns ?? '' };

  const sentAs = new Map(origins.input.map((message, index) => [message, asked.items[index]]));
  const write = (turns: readonly Message[]): unknown[] => {
    const items: unknown[] = [];
    for (const turn of turns) items.push(...(sentAs.has(turn) ? [sentAs.get(turn)] : protocol.writeTurn(turn)));
    return items;
  };
  if (protocol.name === 'chat') return { items: write(messages), held: '' };

  const system = messages[0]?.role === 'system' && stable > 0 ? messages[0] : undefined;
  const examples = messages.slice(system ? 1 : 0, stable);
  const rest = messages.slice(stable);
  const template = rest.filter((message) => !sentAs.has(message));
  const send = selectTurns({ examples: version?.examples, template, input: origins.input }, chain?.turns);
  // The client's leading system items stay items: unlike `instructions`, they last for the rest of a chain.
  const leading = origins.input.slice(0, origins.input.length - (rest.length - template.length));
  const turns = send.template ? rest : rest.filter((message) => sentAs.has(message));
  const items = write([...leading, ...(send.examples ? examples : []), ...turns]);
  // OpenAI refuses a request that has only instructions.
  if (items.length === 0 && !chain && system) return { items: protocol.writeTurn(system), held: send.held };
  return { instructions: origins.system || undefined, items, held: send.held };
}

/** The request's own fields over the stored ones, key by key, with the expansion and the upstream's model. */
export function upstreamBody(
  { protocol, body, asked, plain }: Exchange,
  { stored, expansion, endpoint }: { stored: JsonObject; expansion: Expansion; endpoint: Endpoint },
): JsonObject {
  const sent = withoutWithheld(body, { nulls: plain });
  for (const key in stored) {
    const value = stored[key];
    if (value === undefined || (TOKEN_CAPS.includes(key) && TOKEN_CAPS.some((cap) => body[cap] != null))) continue;
    const own = sent[key];
    if (own == null) sent[key] = value;
    else if (MERGED.includes(key) && isObject(own)) sent[key] = { ...objectOf(value), ...withoutNulls(own) };
  }
  sent.model = endpoint.modelId;
  if (protocol.name === 'chat') {
    sent.messages = expansion.items;
    // OpenAI refuses an empty list here, which only served to clear the stored tools.
    if (Array.isArray(sent.tools) && sent.tools.length === 0) sent.tools = undefined;
    if (body.stream === true) sent.stream_options = { ...objectOf(body.stream_options), include_usage: true };
  } else if (expansion.items !== asked.items) {
    sent.instructions = expansion.instructions;
    sent.input = expansion.items;
  }
  return sent;
}

const MERGED = ['text', 'reasoning', 'metadata'];
/** Two names for one setting. */
const TOKEN_CAPS = ['max_tokens', 'max_completion_tokens'];

export function withoutWithheld(body: JsonObject, { nulls = true } = {}): JsonObject {
  const sent: JsonObject = {};
  for (const key of Object.keys(body)) if (!WITHHELD.test(key) && (nulls || body[key] !== null)) sent[key] = body[key];
  return sent;
}

function withoutNulls(fields: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
}
