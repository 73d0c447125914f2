export { type AiSdkCallOptions, type AiSdkModel, aiSdkTransport, knowAiSdkModel } from './ai-sdk/transport.js';
export { type CallPolicy, callModel, streamModel } from './call-model.js';
export {
  anthropicCapabilities,
  type Capabilities,
  capabilitiesOf,
  compatibleCapabilities,
  openAiCapabilities,
  unknownCapabilities,
} from './capabilities.js';
export {
  createModels,
  type Endpoint,
  listModels,
  type ModelChoice,
  type Models,
  type OneModel,
} from './create-models.js';
export { isOutage, ModelError, ModelTimeoutError, OUTAGES } from './errors.js';
export { type HostedPromptsOptions, hostedPrompts } from './hosted-prompts.js';
export { httpSend, type ProviderResponse, readFrames, readText, requestProvider } from './http.js';
export { filenameOf, isUploadId, sourceOf } from './media.js';
export type * from './model.js';
export { originalsOf, type Plan, planRequest } from './plan.js';
export { type KnownModel, plannedModel, type Transport } from './planned-model.js';
export { createPricing, type Price, type Prices, type Pricing } from './pricing.js';
export { ANTHROPIC } from './protocols/anthropic.js';
export { CHAT, writeChatMessage, writeChatToolCall } from './protocols/chat.js';
export { BREAKPOINT } from './protocols/openai.js';
export {
  isWhole,
  type Protocol,
  protocolTransport,
  type ReadFrame,
  readStream,
  relayed,
  type Send,
} from './protocols/protocol.js';
export { RESPONSES } from './protocols/responses.js';
export { type ProviderConfig, parseModelName } from './providers.js';
export { redactKeys, toModelError } from './read-error.js';
export { readFinish, toReply, toToolCall } from './reply.js';
export { checkOwnSettings, checkSettingNames, checkSettings, mergeSettings } from './settings.js';
export { simulatedModel } from './simulated.js';
export { addUsage, NO_USAGE, toUsage } from './usage.js';
