export { type AiSdkMiddleware, aiSdkMiddleware } from './ai-sdk/middleware.js';
export type { LangChainModel } from './langchain/chat-model.js';
export type { LangChainConfig, LangChainRunnable } from './langchain/runnable.js';
export {
  type LangChainOptions,
  type LangGraphNodeOptions,
  langChainRunnable,
  langGraphNode,
} from './langchain/steps.js';
export type { AdapterOptions, RunTag } from './managed.js';
export {
  type AnthropicClient,
  type ClientOptions,
  type OpenAiClient,
  toAnthropic,
  toOpenAiChat,
  toOpenAiResponses,
  viaAnthropic,
  viaOpenAi,
} from './sdk-clients.js';
export type { AnthropicParams, OpenAiChatParams, OpenAiResponsesParams } from './sdk-params.js';
