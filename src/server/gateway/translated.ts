import { randomUUID } from 'node:crypto';
import type { Message } from '../../core/index.js';
import {
  checkSettings,
  type Model,
  type ModelEvent,
  type ModelReply,
  type ModelRequest,
  mergeSettings,
  NO_USAGE,
} from '../../model/index.js';
import type { Exchange } from './exchange.js';
import { splitAtText } from './protocol.js';

/** Stands for the text that is yet to come. */
const BEGUN: ModelReply = { text: '…', toolCalls: [], finish: 'stop', usage: NO_USAGE };

/** Serves a client from a model that does not speak its protocol. */
export function translated(exchange: Exchange, model: Model): Model {
  const { protocol, body, asked } = exchange;
  const { settings: given, tools } = protocol.translate(body);
  if (asked.untranslatable) throw asked.untranslatable;
  const settings = checkSettings(given);
  const serial = randomUUID().replaceAll('-', '');
  const head = { serial, created: Math.floor(Date.now() / 1000), model: model.id, request: body };

  function prepare(request: ModelRequest): ModelRequest {
    const { messages, stable } = request;
    return {
      ...request,
      messages: [...messages.slice(0, stable), ...joinAssistantItems(messages.slice(stable))],
      settings: mergeSettings(request.settings, settings),
      tools: tools ?? request.tools,
    };
  }

  function accept(whole: ModelReply): ModelReply {
    const reply = body.parallel_tool_calls === false ? { ...whole, toolCalls: whole.toolCalls.slice(0, 1) } : whole;
    // Neither protocol has a word for a reply that broke off, so the run's error is what the client gets.
    if (reply.finish !== 'broken') exchange.reply = protocol.writeReply(reply, head);
    return reply;
  }

  async function* stream(request: ModelRequest): AsyncIterable<ModelEvent> {
    const { before: opening, carrier } = splitAtText(protocol, protocol.writeReply(BEGUN, head));
    let text = '';
    for await (const event of model.stream(prepare(request))) {
      if (event.type === 'text' && event.text) {
        if (!text) for (const frame of opening) yield { type: 'raw', frame };
        text += event.text;
        yield { type: 'raw', frame: protocol.withText(carrier, event.text) };
        yield event;
      } else if (event.type === 'finish') {
        // What has gone out as text cannot become a refusal. Under a schema, such words were held back.
        const finish = text && !exchange.schema && event.reply.finish === 'refusal' ? 'filtered' : event.reply.finish;
        const reply = accept(text ? { ...event.reply, text: event.reply.text || text, finish } : event.reply);
        const rest =
          exchange.reply && (text ? splitAtText(protocol, exchange.reply).after : protocol.toFrames(exchange.reply));
        for (const frame of rest ?? []) yield { type: 'raw', frame };
        yield { type: 'finish', reply };
      }
    }
  }

  return { ...model, generate: async (request) => accept(await model.generate(prepare(request))), stream };
}

/** The Responses API gives an assistant's turn as several items: its reasoning, its text and each of its calls. */
function joinAssistantItems(messages: readonly Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (message.role !== 'assistant') joined.push(message);
    else if (!message.content && last?.role === 'assistant') last.toolCalls?.push(...(message.toolCalls ?? []));
    else if (message.content || message.toolCalls)
      joined.push({ ...message, toolCalls: [...(message.toolCalls ?? [])] });
  }
  return joined;
}
