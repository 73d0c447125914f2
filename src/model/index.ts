export type { AiSdkCallOptions, AiSdkModel } from './ai-sdk/adapter.js';
export { alternateTurns } from './ai-sdk/alternate-turns.js';
export * as aiSdk from './ai-sdk/conversions.js';
export { type CallPolicy, callModel, streamModel } from './call-model.js';
export { createModels, type Endpoint, type ModelChoice, type Models } from './create-models.js';
export { invalidReplyError, ModelError, ModelTimeoutError } from './errors.js';
export {
  type ProviderRequest,
  type ProviderResponse,
  readJson,
  send,
  sendOrThrow,
} from './http.js';
export { type Abortable, abortableOf } from './lazy-signal.js';
export type * from './model.js';
export type { NativeSchema } from './native-schema.js';
export { type HostedPromptsOptions, hostedPrompts } from './openai/hosted-prompts.js';
export { readChatCompletion, readResponse } from './openai/read-reply.js';
export { readChatFrames, readChatStream, readResponsesFrames, readResponsesStream } from './openai/read-stream.js';
export { toChatMessage, toChatToolCall } from './openai/write-chat.js';
export { toChatFields, toResponsesFields } from './openai/write-fields.js';
export { toResponsesInput } from './openai/write-request.js';
export { type ProviderConfig, parseModelName } from './providers.js';
export { type ModelIdentity, providerError, refusesSchema, toModelError } from './read-failure.js';
export { redactKeys } from './redact.js';
export { toAnthropicSchema, toOpenAiSchema } from './schema-dialects.js';
export { checkOwnSettings, checkSettings, mergeSettings } from './settings.js';
export { addUsage, createPricing, NO_USAGE, type Price, type Prices, type Pricing, toUsage } from './usage.js';
