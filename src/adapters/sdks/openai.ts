import type { Rendered } from '../../agent/index.js';
import {
  readChatCompletion,
  readChatFrames,
  readResponse,
  readResponsesFrames,
  toChatFields,
  toChatMessage,
  toOpenAiSchema,
  toResponsesFields,
  toResponsesInput,
} from '../../model/index.js';
import { type ClientOptions, type Connect, connectClient, type Protocol, type Resource, toParams } from './client.js';
import type { OpenAiChatParams, OpenAiResponsesParams } from './params.js';

/** An `OpenAI` or `AzureOpenAI` client. */
export interface OpenAiClient {
  apiKey?: unknown;
  responses: Resource;
  chat: { completions: Resource };
}

const SHARED: Pick<Protocol, 'providers' | 'nullForAbsent'> = {
  providers: ['openai', 'compatible', 'ollama'],
  nullForAbsent: ({ schema }) => Boolean(schema && toOpenAiSchema(schema)?.nullForAbsent),
};

const RESPONSES: Protocol = {
  ...SHARED,
  write: (request) => ({ input: toResponsesInput(request.messages), ...toResponsesFields(request) }),
  streaming: { stream: true },
  read: readResponse,
  readFrames: readResponsesFrames,
};

const CHAT: Protocol = {
  ...SHARED,
  write: (request, provider) => ({ messages: request.messages.map(toChatMessage), ...toChatFields(request, provider) }),
  streaming: { stream: true, stream_options: { include_usage: true } },
  read: readChatCompletion,
  readFrames: readChatFrames,
};

/** A run's `connect` option: the model is reached through your own client, by the Responses API unless told `chat`. */
export function viaOpenAi(client: OpenAiClient, options: ClientOptions & { api?: 'responses' | 'chat' } = {}): Connect {
  const [protocol, resource] = options.api === 'chat' ? [CHAT, client.chat.completions] : [RESPONSES, client.responses];
  return connectClient(protocol, { resource, apiKey: client.apiKey }, options);
}

/** The result of `cuecard.render`, for `client.responses.create`. */
export function toOpenAiResponses(rendered: Rendered, options: ClientOptions = {}): OpenAiResponsesParams {
  return toParams(RESPONSES, rendered, options) as OpenAiResponsesParams;
}

/** The result of `cuecard.render`, for `client.chat.completions.create`. */
export function toOpenAiChat(rendered: Rendered, options: ClientOptions = {}): OpenAiChatParams {
  return toParams(CHAT, rendered, options) as OpenAiChatParams;
}
