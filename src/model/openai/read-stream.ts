import { isObject, type JsonObject, objectOf, objectsOf, parseJson, stringOf } from '../../data/index.js';
import { invalidReplyError } from '../errors.js';
import { type ProviderResponse, readEvents } from '../http.js';
import type { ModelEvent } from '../model.js';
import { type ModelIdentity, providerError } from '../read-failure.js';
import { readChatCompletion, readResponse } from './read-reply.js';

/** Stands for `[DONE]` among a Chat stream's frames. */
const DONE: JsonObject = {};

// These readers yield every frame, parsed, as a `raw` event, followed by the text or the finish that it holds.
// A frame that reports an error is thrown instead, so that a key in it is never relayed.

export function readResponsesStream(model: ModelIdentity, response: ProviderResponse): AsyncIterable<ModelEvent> {
  return readResponsesFrames(model, framesOf(model, response));
}

export function readChatStream(model: ModelIdentity, response: ProviderResponse): AsyncIterable<ModelEvent> {
  return readChatFrames(model, framesOf(model, response, DONE));
}

export async function* readResponsesFrames(
  model: ModelIdentity,
  frames: AsyncIterable<JsonObject>,
): AsyncIterable<ModelEvent> {
  for await (const frame of frames) {
    if (frame.type === 'error' || frame.type === 'response.failed') throw providerError({ body: frame }, model);
    const ends = frame.type === 'response.completed' || frame.type === 'response.incomplete';
    const reply = ends ? readResponse(model, frame.response) : undefined;
    yield { type: 'raw', frame };
    if (reply) return yield { type: 'finish', reply };
    const text = frame.type === 'response.output_text.delta' && stringOf(frame.delta);
    if (text) yield { type: 'text', text };
  }
}

export async function* readChatFrames(
  model: ModelIdentity,
  frames: AsyncIterable<JsonObject>,
): AsyncIterable<ModelEvent> {
  const message = { content: '', refusal: '' };
  const calls = new Map<unknown, { id: unknown; function: { name: unknown; arguments: string } }>();
  const logprobs: unknown[] = [];
  let begun = false;
  let finish: unknown;
  let usage: unknown;
  let last: JsonObject = {};

  for await (let frame of frames) {
    if (frame === DONE) {
      if (finish || !begun) break;
      // Some servers end properly and never say why, which OpenAI's clients insist on hearing.
      const finish_reason = calls.size > 0 ? 'tool_calls' : 'stop';
      frame = { ...last, choices: [{ index: 0, delta: {}, finish_reason }], usage: undefined };
    }
    const choice = objectsOf(frame.choices).find(({ index }) => !index) ?? {};
    const delta = objectOf(choice.delta);
    // They insist on a role too, and on a number for each choice and call.
    choice.index ??= 0;
    if (!begun && choice.delta) delta.role ??= 'assistant';
    begun ||= choice.delta !== undefined;
    usage = frame.usage ?? usage;
    if (frame.id) last = frame;
    finish = choice.finish_reason || finish;
    message.refusal += stringOf(delta.refusal) ?? '';
    if (choice.logprobs) logprobs.push(objectOf(choice.logprobs).content);
    for (const piece of objectsOf(delta.tool_calls)) {
      const { id } = piece;
      const { name, arguments: written } = objectOf(piece.function);
      piece.index ??= !id || id === calls.get(calls.size - 1)?.id ? calls.size - 1 : calls.size;
      const call = calls.get(piece.index) ?? { id, function: { name, arguments: '' } };
      call.function.arguments += stringOf(written) ?? '';
      calls.set(piece.index, call);
    }
    yield { type: 'raw', frame };
    const text = stringOf(delta.content);
    if (!text) continue;
    message.content += text;
    yield { type: 'text', text };
  }
  if (!finish) return;
  const choice = {
    message: { ...message, tool_calls: [...calls.values()] },
    finish_reason: finish,
    logprobs: { content: logprobs },
  };
  yield { type: 'finish', reply: readChatCompletion(model, { ...last, choices: [choice], usage }) };
}

async function* framesOf(
  model: ModelIdentity,
  response: ProviderResponse,
  last?: JsonObject,
): AsyncIterable<JsonObject> {
  for await (const { data } of readEvents(response)) {
    if (data === '[DONE]') return yield* last ? [last] : [];
    const frame = parseJson(data);
    if (!isObject(frame)) throw invalidReplyError(model.id);
    if (frame.error) throw providerError({ body: frame }, model);
    yield frame;
  }
}
