import { type JsonObject, objectOf, stringOf } from '../../data/index.js';
import { streamCutError } from '../errors.js';
import type { ModelEvent, ModelRequest } from '../model.js';
import type { Target } from './target.js';
import { toReply } from './to-reply.js';

/** What the packages report when the connection closed before the provider gave a reason. */
const NO_REASON: readonly unknown[] = ['other', 'error', 'interrupted'];

interface Reading {
  target: Target;
  request: ModelRequest;
  nullForAbsent: boolean;
  /** Also yield each part but an error, as a `raw` event. */
  relay?: boolean;
}

/** Yields a stream's text, and gathers its parts into the result that `doGenerate` would have given. */
export async function* readStream(
  stream: AsyncIterable<JsonObject>,
  { target, request, nullForAbsent, relay }: Reading,
): AsyncIterable<ModelEvent> {
  let text = '';
  let response: unknown;
  const content: JsonObject[] = [];
  const thoughts = new Map<unknown, { type: 'reasoning'; text: string; providerMetadata?: unknown }>();

  for await (const part of stream) {
    if (relay && part.type !== 'error') yield { type: 'raw', frame: part };
    const delta = stringOf(part.delta) ?? '';
    if (part.type === 'text-delta' && delta) {
      text += delta;
      yield { type: 'text', text: delta };
      continue;
    }
    // Even an empty part counts for something, so that an endless run of them meets the limit.
    request.onProgress?.(delta.length || (stringOf(part.input)?.length ?? 1));
    switch (part.type) {
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const thought = thoughts.get(part.id) ?? { type: 'reasoning', text: '' };
        if (!thoughts.has(part.id)) content.push(thought);
        thoughts.set(part.id, thought);
        thought.text += delta;
        thought.providerMetadata = part.providerMetadata ?? thought.providerMetadata;
        break;
      }
      case 'response-metadata':
        response = part;
        break;
      case 'tool-call':
        content.push(part);
        break;
      case 'error':
        throw part.error;
      case 'finish': {
        const { unified, raw } = objectOf(part.finishReason);
        if (!raw && NO_REASON.includes(unified)) throw streamCutError(target.id);
        content.push({ type: 'text', text });
        yield { type: 'finish', reply: toReply({ ...part, content, response }, target, nullForAbsent) };
        return;
      }
    }
  }
}
