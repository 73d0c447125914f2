import type { Message } from '../../core/index.js';
import type { JsonObject } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
import type { ModelReply, Protocol, Usage } from '../../model/index.js';
import type { PromptVersion } from '../../prompt/index.js';
import type { OpenAiError, RequestError } from './errors.js';
import type { Owner, ResponseChain } from './owner.js';

/** The server's side of one of OpenAI's two APIs: reading a client's request, and writing a reply to it. */
export interface ServedApi {
  readonly name: 'responses' | 'chat';
  /** The other side: writing a request to a provider, and reading its reply. */
  readonly protocol: Protocol;
  /** The field that holds the conversation. */
  readonly itemsField: 'input' | 'messages';
  /** The fields that go into the runner's request, and so are written anew for the provider. */
  readonly plannedFields: readonly string[];

  read(body: JsonObject): ClientRequest;
  /** The request's model settings under our names, not yet checked. */
  readSettings(body: JsonObject): JsonObject;
  /** Throws if the request asks for something that a model of another protocol cannot be asked. */
  checkTranslatable(body: JsonObject): void;
  /** Adds the calls of tools other than functions, which the client has to answer too. */
  withOpenCalls?(reply: ModelReply): ModelReply;

  writeReply(reply: ModelReply, head: ReplyHead): JsonObject;
  /** The same reply, with this as its only text and these as its token counts. */
  amend(body: JsonObject, changes: { text: string; usage?: Usage }): JsonObject;
  /** The stream that would have brought this reply, with each text in one piece. */
  toFrames(body: JsonObject): JsonObject[];
  /** If the frame carries text, the same frame with this text. */
  withText(frame: JsonObject, text: string): JsonObject | undefined;
  /** Whether the frame says only that a reply has begun. */
  onlyOpens(frame: JsonObject): boolean;
  /** Whether a client would take this frame to mean that the reply is complete. */
  concludes(frame: JsonObject): boolean;
  /** Writes one client's stream. */
  encoder(request: JsonObject): Encoder;
}

/** A request, as far as the runner has to understand it. */
export interface ClientRequest {
  /** The input as it was sent. */
  items: unknown[];
  /** One for each item. An item that only the upstream understands has a stand-in. */
  messages: Message[];
  /** Set if a stand-in hides something that another provider's model would need. */
  untranslatable?: RequestError;
  instructions?: string;
  format: { type?: unknown; schema?: unknown };
}

/** One request on its way through the runner. The adapter fills in what the runner's own result leaves out. */
export interface Exchange {
  readonly api: ServedApi;
  readonly body: JsonObject;
  readonly request: ClientRequest;
  /** It names no prompt and no agent, so nothing is added to it. */
  readonly plain: boolean;
  /** Under a schema, none of the stream goes out before the gate has passed all of it. */
  holdsAll: boolean;
  readonly owner: Owner;
  chain?: ResponseChain;

  runId?: string;
  version?: PromptVersion;
  /** The part of the request's `metadata` that is for the provider. */
  metadata?: JsonObject;
  /** The schema that applies, from the request, the agent or the prompt. */
  schema?: JsonSchema;
  /** How many messages the first request had. A re-ask adds to them. */
  firstLength?: number;
  /** The provider speaks the client's protocol, so its errors are relayed as they are. */
  passedThrough?: boolean;
  providerKey?: string;
  /** The model's last reply, in the client's protocol. */
  reply?: JsonObject;
  /** Part of the reply has gone out, so the model cannot be asked again. */
  committed?: boolean;
  /** Under a schema, the text that has gone out. */
  sent?: string;
  /** Under a schema, all the text that the client is to get, once a reply has been accepted. */
  output?: string;
}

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
  api: ServedApi,
  reply: JsonObject,
): { before: JsonObject[]; carrier: JsonObject; after: JsonObject[] } {
  const frames = api.toFrames(reply);
  const at = frames.findIndex((frame) => api.withText(frame, ''));
  return { before: frames.slice(0, at), carrier: frames[at] as JsonObject, after: frames.slice(at + 1) };
}
