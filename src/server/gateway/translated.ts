import { randomUUID } from 'node:crypto';
import { InputError, type Message } from '../../core/index.js';
import { type JsonObject, withFields } from '../../data/index.js';
import {
  checkSettings,
  type Model,
  type ModelEvent,
  type ModelReply,
  type ModelRequest,
  type ModelSettings,
  mergeSettings,
  NO_USAGE,
  relayed,
  type ToolDefinition,
} from '../../model/index.js';
import { readToolChoice, readTools, withoutNulls } from './fields.js';
import { type Exchange, type ReplyHead, splitAtText } from './served-api.js';

/** Stands for the text that is yet to come. */
const BEGUN: ModelReply = { text: '…', toolCalls: [], finish: 'stop', usage: NO_USAGE };

/** The request's tools and its choice among them. Throws if anything in the request would lose its meaning. */
function translate({ api, body, request }: Exchange): { tools?: ToolDefinition[]; choice: ModelSettings } {
  api.checkTranslatable(body);
  const translation = {
    tools: readTools(body.tools),
    choice: checkSettings({ toolChoice: readToolChoice(body.tool_choice) }),
  };
  if (request.untranslatable) throw request.untranslatable;
  return translation;
}

export function canTranslate(exchange: Exchange): boolean {
  try {
    translate(exchange);
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/**
 * Serves a client from a model that does not speak its protocol. Reasoning travels with the client only for a `named`
 * model: a model of the operator's own would take it as provider options.
 */
export function translated(exchange: Exchange, model: Model, named: boolean): Model {
  const { api, body } = exchange;
  const { tools, choice } = translate(exchange);
  const serial = randomUUID().replaceAll('-', '');
  const head = { serial, created: Math.floor(Date.now() / 1000), model: model.id, request: body };

  function prepare(request: ModelRequest): ModelRequest {
    const { messages, stable } = request;
    const turns = joinAssistantItems(messages.slice(stable));
    const settings = mergeSettings(request.settings, choice);
    return {
      ...request,
      messages: [
        ...messages.slice(0, stable),
        ...(named ? turns : turns.map((turn) => ({ ...turn, providerState: undefined }))),
      ],
      settings: named && model.id.startsWith('openai/') ? withOpenAiHints(exchange, settings) : settings,
      tools: tools ?? request.tools,
    };
  }

  function accept(whole: ModelReply): ModelReply {
    const toolCalls = body.parallel_tool_calls === false ? whole.toolCalls.slice(0, 1) : whole.toolCalls;
    const reply = withFields(whole, { toolCalls, providerState: named ? whole.providerState : undefined });
    // Neither protocol has a word for a reply that broke off, so the run's error is what the client gets.
    if (reply.finish !== 'broken') exchange.reply = api.writeReply(reply, head);
    return reply;
  }

  return {
    ...model,
    generate: async (request) => accept(await model.generate(prepare(request))),
    stream: (request) => translateEvents(exchange, model.stream(prepare(request)), { head, accept }),
  };
}

async function* translateEvents(
  exchange: Exchange,
  events: AsyncIterable<ModelEvent>,
  { head, accept }: { head: ReplyHead; accept(reply: ModelReply): ModelReply },
): AsyncIterable<ModelEvent> {
  const { api } = exchange;
  const { before: opening, carrier } = splitAtText(api, api.writeReply(BEGUN, head));
  let text = '';
  for await (const event of events) {
    if (event.type === 'text' && event.text) {
      if (!text) yield relayed(opening.map((frame) => ({ frame })));
      text += event.text;
      yield relayed([{ frame: api.withText(carrier, event.text) as JsonObject, text: event.text }]);
    } else if (event.type === 'finish') {
      // What has gone out as text cannot become a refusal. Under a schema, such words were held back.
      const finish = text && !exchange.schema && event.reply.finish === 'refusal' ? 'filtered' : event.reply.finish;
      const reply = accept(text ? { ...event.reply, text: event.reply.text || text, finish } : event.reply);
      const rest = exchange.reply && (text ? splitAtText(api, exchange.reply).after : api.toFrames(exchange.reply));
      if (rest) yield relayed(rest.map((frame) => ({ frame })));
      yield { type: 'finish', reply };
    }
  }
}

/** The fields of a Chat request that mean the same to the Responses API. Unlike that, Chat stores nothing unasked. */
function withOpenAiHints({ body, metadata }: Exchange, settings: ModelSettings): ModelSettings {
  const hints = {
    store: body.store ?? settings.providerOptions?.openai?.store ?? false,
    metadata,
    user: body.user,
    safetyIdentifier: body.safety_identifier,
    serviceTier: body.service_tier,
    textVerbosity: body.verbosity,
    parallelToolCalls: body.parallel_tool_calls,
    promptCacheKey: body.prompt_cache_key,
    promptCacheOptions: body.prompt_cache_options,
    promptCacheRetention: body.prompt_cache_retention,
  };
  return mergeSettings(settings, { providerOptions: { openai: withoutNulls(hints) } });
}

/** The Responses API gives an assistant's turn as several items: its reasoning, its text and each of its calls. */
function joinAssistantItems(messages: readonly Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (message.role !== 'assistant') joined.push(message);
    else if (!message.content && last?.role === 'assistant') {
      last.toolCalls?.push(...(message.toolCalls ?? []));
      last.providerState ??= message.providerState;
    } else if (message.content || message.toolCalls || message.providerState) {
      joined.push({ ...message, toolCalls: [...(message.toolCalls ?? [])] });
    }
  }
  return joined;
}
