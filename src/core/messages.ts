/** Who a message is from. */
export type Role = Message['role'];

/** One turn of a conversation, as plain data. A provider's own shape exists only inside `src/model`. */
export type Message = SystemTurn | UserTurn | AssistantTurn | ToolTurn;

export interface SystemTurn {
  role: 'system';
  content: string;
  cacheControl?: CacheControl;
}

export interface UserTurn {
  role: 'user';
  content: string | Part[];
}

export interface AssistantTurn {
  role: 'assistant';
  content: string;
  toolCalls?: ToolCall[];
  /** What the provider needs back on the next turn, such as signed reasoning. Only model adapters read it. */
  providerState?: unknown;
}

/** The result of a tool call. */
export interface ToolTurn {
  role: 'tool';
  content: string;
  toolCallId: string;
  toolName?: string;
  isError?: boolean;
}

/** A model's request to run a tool. */
export interface ToolCall {
  id: string;
  name: string;
  /** JSON text, exactly as the model wrote it. */
  arguments: string;
}

/** A piece of a user's message: text, an image or a file. */
export type Part = TextPart | MediaPart;

/** The text of a message that has several parts. */
export interface TextPart {
  type: 'text';
  text: string;
  cacheControl?: CacheControl;
}

/** Cuecard never fetches `url`: it goes to the provider, which may. */
export interface MediaPart {
  type: 'image' | 'file';
  /** An `https:` or `data:` URL, or the id of a file uploaded to the provider. */
  url: string;
  mediaType?: string;
  filename?: string;
  detail?: 'low' | 'high' | 'auto';
  cacheControl?: CacheControl;
}

/** Asks the provider to cache the conversation up to here. It is Anthropic's `cache_control`. */
export interface CacheControl {
  type: 'ephemeral';
  /** Such as `5m` or `1h`. */
  ttl?: string;
}

/** A message's text, without its images and files. */
export function textOf({ content }: Message): string {
  if (typeof content === 'string') return content;
  return content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}
