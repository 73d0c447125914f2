import type { Message } from '../../core/index.js';
import type { JsonObject } from '../../data/index.js';
import type {
  ModelEvent,
  ModelIdentity,
  ModelReply,
  ModelRequest,
  ProviderResponse,
  ToolDefinition,
  Usage,
} from '../../model/index.js';
import type { OpenAiError, RequestError } from './errors.js';

/** One of OpenAI's two wire formats: all that the gateway needs to read it, pass it on, and write it. */
export interface Protocol {
  readonly name: 'responses' | 'chat';
  readonly path: string;

  read(body: JsonObject): Asked;
  /** What a model that does not speak this protocol needs of the request. Throws if that would lose its meaning. */
  translate(body: JsonObject): Translation;
  /** The fields that a stored version stands for. They go under the request's own. */
  storedFields(stored: Stored, provider: string): JsonObject;
  /** A turn of the prompt's, as input items. */
  writeTurn(message: Message): JsonObject[];

  readReply(model: ModelIdentity, body: JsonObject): ModelReply;
  readStream(model: ModelIdentity, response: ProviderResponse): AsyncIterable<ModelEvent>;
  readFrames(model: ModelIdentity, frames: AsyncIterable<JsonObject>): AsyncIterable<ModelEvent>;
  /** The whole reply that a stream amounted to. */
  collect(reply: ModelReply, lastFrame: JsonObject): JsonObject;

  writeReply(reply: ModelReply, head: ReplyHead): JsonObject;
  /** The same reply, with this as its only text and these as its token counts. */
  amend(body: JsonObject, changes: { text: string; usage?: Usage }): JsonObject;
  /** The stream that would have brought this reply, with each text in one piece. */
  toFrames(body: JsonObject): JsonObject[];
  /** If the frame carries text, the same frame with this text. */
  withText(frame: JsonObject, text: string): JsonObject | undefined;
  /** Whether a client would take this frame to mean that the reply is complete. */
  concludes(frame: JsonObject): boolean;
  /** Writes one client's stream. */
  encoder(request: JsonObject): Encoder;
}

/** A request, as far as the runner has to understand it. */
export interface Asked {
  /** The input as it was sent. */
  items: unknown[];
  /** One for each item. An item that only the upstream understands has a stand-in. */
  messages: Message[];
  /** Set if a stand-in hides something that another provider's model would need. */
  untranslatable?: RequestError;
  instructions?: string;
  format: { type?: unknown; schema?: unknown };
}

export interface Translation {
  /** Not yet checked. */
  settings: JsonObject;
  /** Absent, the stored ones apply. */
  tools?: ToolDefinition[];
}

export type Stored = Pick<ModelRequest, 'settings' | 'tools' | 'schema'>;

export interface ReplyHead {
  /** Unique to this reply. */
  serial: string;
  /** In seconds. */
  created: number;
  model: string;
  request: JsonObject;
}

/** Each method gives the text of server-sent events. */
export interface Encoder {
  frame(frame: JsonObject): string;
  end(): string;
  /** An ending that every SDK raises as an error. */
  fail(error: OpenAiError): string;
}

/** A reply's frames, split at the one that carries its text. */
export function splitAtText(
  protocol: Protocol,
  reply: JsonObject,
): { before: JsonObject[]; carrier: JsonObject; after: JsonObject[] } {
  const frames = protocol.toFrames(reply);
  const at = frames.findIndex((frame) => protocol.withText(frame, ''));
  return { before: frames.slice(0, at), carrier: frames[at] as JsonObject, after: frames.slice(at + 1) };
}
