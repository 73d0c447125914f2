import { isObject, type JsonObject, objectOf, objectsOf, parseJson, stringOf } from '../../data/index.js';
import { invalidReplyError } from '../errors.js';
import { type ProviderResponse, readEvents } from '../http.js';
import type { ModelEvent } from '../model.js';
import { type ModelIdentity, providerError } from '../read-failure.js';
import { readChatCompletion, readResponse } from './read-reply.js';

// These readers yield every frame, parsed, as a `raw` event, followed by the text or the finish that it holds.
// A frame that reports an error is thrown instead, so that a key in it is never relayed.

export function readResponsesStream(model: ModelIdentity, response: ProviderResponse): AsyncIterable<ModelEvent> {
  return readResponsesFrames(model, framesOf(model, response));
}

export function readChatStream(model: ModelIdentity, response: ProviderResponse): AsyncIterable<ModelEvent> {
  return readChatFrames(model, framesOf(model, response));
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
  let finish: unknown;
  let usage: unknown;
  let last: JsonObject = {};

  for await (const frame of frames) {
    yield { type: 'raw', frame };
    const choice = objectsOf(frame.choices).find(({ index }) => !index) ?? {};
    const delta = objectOf(choice.delta);
    usage = frame.usage ?? usage;
    if (frame.id) last = frame;
    finish = choice.finish_reason || finish;
    message.refusal += stringOf(delta.refusal) ?? '';
    if (choice.logprobs) logprobs.push(objectOf(choice.logprobs).content);
    for (const { index, id, function: piece } of objectsOf(delta.tool_calls)) {
      const { name, arguments: written } = objectOf(piece);
      const call = calls.get(index ?? id) ?? { id, function: { name, arguments: '' } };
      call.function.arguments += stringOf(written) ?? '';
      calls.set(index ?? id, call);
    }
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

async function* framesOf(model: ModelIdentity, response: ProviderResponse): AsyncIterable<JsonObject> {
  for await (const { data } of readEvents(response)) {
    if (data === '[DONE]') return;
    const frame = parseJson(data);
    if (!isObject(frame)) throw invalidReplyError(model.id);
    if (frame.error) throw providerError({ body: frame }, model);
    yield frame;
  }
}
