import { isObject, type JsonObject } from '../../data/index.js';
import type { ModelEvent, ModelIdentity, ModelReply } from '../model.js';
import type { Plan } from '../plan.js';
import type { Transport } from '../planned-model.js';

/** A provider's wire format. The library, the gateway and the SDK adapters all write and read it through this. */
export interface Protocol {
  readonly name: 'responses' | 'chat' | 'anthropic';
  /** Under the base URL. */
  readonly path: string;
  /** The request's body, but for its model. */
  write(plan: Plan, stream: boolean): JsonObject;
  /** The headers that this request needs, besides the key. */
  headers?(plan: Plan): Record<string, string>;
  /** Prepares the text of a body or a frame for parsing, so that tool arguments stay as they were written. */
  quoteArguments?(json: string): string;
  /** Throws if the body reports an error, or is no reply at all. */
  read(body: JsonObject, model: ModelIdentity, plan?: Plan): ModelReply;
  /** Starts to read one stream. */
  streamReader(model: ModelIdentity, plan?: Plan): StreamReader;
}

export interface StreamReader {
  /** Undefined for a frame that says nothing. One that reports an error is thrown, so that a key in it is never relayed. */
  read(frame: JsonObject): ReadFrame | undefined;
  /** For a protocol whose reply is complete only once the frames have run out. Undefined if they were cut short. */
  end?(): ModelReply | undefined;
}

/** A frame, mended for relaying, with what it adds to the reply's text. The last may bring the whole reply. */
export interface ReadFrame {
  frame: JsonObject;
  text?: string;
  reply?: ModelReply;
}

/** A stream's frames, in the groups in which they arrived. */
export type Frames = AsyncIterable<Iterable<JsonObject>> | Iterable<Iterable<JsonObject>>;

/** Stands for `[DONE]` among a stream's frames. */
export const DONE: JsonObject = Object.freeze({});

/** Sends a body, and gives the reply or its frames. Some servers ignore `stream`, and answer whole. */
export type Send = (body: JsonObject, plan: Plan) => Promise<JsonObject | Frames>;

interface TransportOptions {
  model: ModelIdentity;
  send: Send;
  /** Frames that arrived together are passed on together, as one `raw` event that holds a list of `ReadFrame`s. */
  relay?: boolean;
}

/** A protocol over any way of sending. */
export function protocolTransport(protocol: Protocol, { model, send, relay }: TransportOptions): Transport {
  return {
    format: protocol.name,
    generate: async (plan) => protocol.read((await send(protocol.write(plan, false), plan)) as JsonObject, model, plan),
    async stream(plan) {
      const answer = await send(protocol.write(plan, true), plan);
      if (isWhole(answer)) return asEvents(protocol.read(answer, model, plan));
      return eventsOf(answer, protocol.streamReader(model, plan), { plan, relay });
    },
  };
}

async function* eventsOf(
  groups: Frames,
  reader: StreamReader,
  { plan, relay }: { plan: Plan; relay?: boolean },
): AsyncIterable<ModelEvent> {
  let reply: ModelReply | undefined;
  for await (const frames of readStream(groups, reader)) {
    if (relay) yield relayed(frames);
    else {
      plan.onProgress?.(frames.length);
      for (const { text } of frames) if (text) yield { type: 'text', text };
    }
    reply = frames.at(-1)?.reply;
  }
  reply ??= reader.end?.();
  if (reply) yield { type: 'finish', reply };
}

/** The event that passes these frames on. */
export function relayed(frames: ReadFrame[]): ModelEvent {
  return { type: 'raw', frame: frames, text: frames.reduce((all, { text = '' }) => all + text, '') };
}

/** Reads each group of frames, up to the one that brings the reply. No group is empty. */
export async function* readStream(groups: Frames, reader: StreamReader): AsyncIterable<ReadFrame[]> {
  for await (const group of groups) {
    const frames: ReadFrame[] = [];
    try {
      for (const frame of group) {
        const read = reader.read(frame);
        if (read) frames.push(read);
        if (read?.reply) return;
      }
    } finally {
      // Also before an error, so that what a caller sees does not depend on how the network grouped the frames.
      if (frames.length > 0) yield frames;
    }
  }
}

export function isWhole(answer: JsonObject | Frames): answer is JsonObject {
  return isObject(answer) && !(Symbol.asyncIterator in answer);
}

/** A whole reply as a stream of one piece. */
export async function* asEvents(reply: ModelReply): AsyncIterable<ModelEvent> {
  if (reply.text) yield { type: 'text', text: reply.text };
  yield { type: 'finish', reply };
}

/** The options with these names as request fields: the AI SDK's `serviceTier` is the API's `service_tier`. */
export function toFields(options: JsonObject, names: readonly string[]): JsonObject {
  const fields: JsonObject = {};
  for (const name of names) if (options[name] != null) fields[snakeCase(name)] = options[name];
  return fields;
}

/** The same spelling for every key of a value, at any depth. */
export function withSnakeKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSnakeKeys);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [snakeCase(key), withSnakeKeys(inner)]));
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, '_$&').toLowerCase();
}
