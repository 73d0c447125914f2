import type { Message, ToolCall } from '../core/index.js';
import type { JsonObject } from '../data/index.js';
import type { JsonSchema, Repair } from '../gate/index.js';
import type { TurnPart } from './turn-parts.js';

/**
 * What the runner needs of a model. Real ones are made by `plannedModel`. A model makes one attempt; timeouts and
 * retries are `callModel`'s.
 */
export interface Model {
  /** `provider/id`, as recorded with each run. */
  readonly id: string;
  /** Its replies are made up, and its runs are marked so. */
  readonly simulated?: boolean;
  /** Its server holds the prompts: the runner sends the reference, and looks nothing up. */
  readonly hostsPrompts?: boolean;
  /** An SDK reads its streams and drops their pings, so silence says nothing and only the total time is limited. */
  readonly hidesKeepAlives?: boolean;
  /** The time limit where neither the call, the agent nor the engine sets one. */
  readonly defaultTimeoutMs?: number;
  /** Whether this rejected reply is to be asked for again. By default it is. */
  mayReask?(reply: ModelReply): boolean;
  /** For an adapter that holds a stream back: whether any has gone out, after which nothing can replace it. */
  hasSent?(): boolean;
  /** Tells that adapter which reply was accepted. It gives the reason if what has gone out cannot be continued into it. */
  onAccepted?(reply: ModelReply, checked: { json: unknown; repairs: Repair[] }): string | undefined;
  /** Removes this model's key from a text. Providers echo keys, so every failure's text goes through it. */
  redact?(text: string): string;
  generate(request: ModelRequest): Promise<ModelReply>;
  /** Ends with one `finish` event, or throws. */
  stream(request: ModelRequest): AsyncIterable<ModelEvent>;
}

/** As much of a model as it takes to report its failures. */
export type ModelIdentity = Pick<Model, 'id' | 'redact'>;

export interface ModelRequest {
  messages: readonly Message[];
  /** Those of `messages` that are the caller's own and say more than our form can. They are sent as they came. */
  originals?: ReadonlyMap<Message, JsonObject>;
  /** How many leading messages (the system text and the examples) are the prefix worth caching. */
  stable: number;
  /** The shape wanted, which `messages` already states. An adapter also sends it natively where it can. */
  schema?: JsonSchema;
  tools?: readonly ToolDefinition[];
  settings: ModelSettings;
  /** The resolved reference. AI SDK models receive it as `providerOptions.cuecard.prompt`. */
  prompt?: ForwardedPrompt;
  signal?: AbortSignal;
  /**
   * Set by `streamModel`. An adapter reports what it receives and does not yield, such as reasoning, by its length:
   * this keeps the stream from counting as idle, and counts towards the limit on a reply's size.
   */
  onProgress?(characters: number): void;
  /** Called before the request is sent again without a part that the provider refused. It may throw to prevent that. */
  onResend?(): void;
}

export interface ForwardedPrompt {
  id: string;
  version?: string;
  label?: string;
  variables?: Readonly<Record<string, unknown>>;
}

export interface ToolDefinition {
  name: string;
  description?: string;
  parameters: JsonSchema;
  /** Asks the provider to enforce `parameters`. By default only OpenAI is asked. */
  strict?: boolean;
}

/** Generation settings. Those from a stored prompt or a request have passed `checkSettings`. */
export interface ModelSettings {
  temperature?: number;
  topP?: number;
  topK?: number;
  maxOutputTokens?: number;
  stopSequences?: string[];
  seed?: number;
  presencePenalty?: number;
  frequencyPenalty?: number;
  reasoningEffort?: string;
  toolChoice?: 'auto' | 'none' | 'required' | { name: string };
  /** Options for one provider, under its name, as the AI SDK spells them. */
  providerOptions?: Record<string, Record<string, unknown>>;
}

export interface ModelReply {
  text: string;
  toolCalls: ToolCall[];
  /** `broken`: the provider itself says that the reply did not end properly. */
  finish: 'stop' | 'tool-calls' | 'length' | 'refusal' | 'filtered' | 'broken';
  /** Why a `broken` reply cannot be used, where more is known, worded for the model. */
  problem?: string;
  usage: Usage;
  billing?: Billing;
  /** The provider's id for the reply, and its name for the model that wrote it. */
  id?: string;
  model?: string;
  /** Everything in it, in order, and the reply as the provider or the framework gave it. */
  parts?: TurnPart[];
  raw?: JsonObject;
  /** Handed back with the assistant's turn when the conversation goes on. */
  providerState?: unknown;
  /** The provider was told to write null for an absent optional field. */
  nullForAbsent?: boolean;
  /** Present where the provider returned log-probabilities. */
  logprobs?: { token: string; logprob: number }[];
  /** The version that a server which hosts prompts says it used. */
  promptVersion?: number;
}

/** Token counts. Null is "the provider did not say", never zero. `inputTokens` includes the cached ones. */
export interface Usage {
  inputTokens: number | null;
  outputTokens: number | null;
  totalTokens: number | null;
  cacheReadTokens: number | null;
  cacheWriteTokens: number | null;
  reasoningTokens: number | null;
}

/** What decides a reply's cost besides its model and its token counts. */
export interface Billing {
  /** US dollars, as the provider reported them. */
  cost?: number;
  /** Such as OpenAI's `flex` or `priority`. */
  serviceTier?: string;
  /** Those of the tokens written to the cache that it keeps for an hour, at a higher price. */
  hourCacheWriteTokens?: number;
  /** It cost more than its tokens would as text: some were audio or a drawn image, or the provider ran a tool. */
  surcharged?: boolean;
  /** It came from a compatible server, so no hosted model's price applies, whatever its name. */
  compatible?: boolean;
}

export type ModelEvent =
  | { type: 'text'; text: string }
  /**
   * An upstream frame, for a caller that relays the provider's own protocol. The runner passes it on unread. A caller
   * that needs no `text` events has the frame's `text` here, where it is only counted and recorded.
   */
  | { type: 'raw'; frame: unknown; text?: string }
  | { type: 'finish'; reply: ModelReply };
