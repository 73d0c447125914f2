import { type JsonObject, objectOf } from '../../data/index.js';

/** One of LangChain's chat models, with or without tools bound. `Reply` is its `AIMessage`. */
export interface LangChainModel<Reply = unknown> {
  invoke(messages: never, config?: never): Promise<Reply>;
  stream(messages: never, config?: never): Promise<AsyncIterable<unknown>>;
}

export function isChatModel(value: unknown): value is LangChainModel {
  return typeof innermost(value)._llmType === 'function';
}

/** `bindTools`, `withConfig` and `withRetry` wrap a model as `bound`, and `withFallbacks` as `runnable`. */
export function innermost(value: unknown): JsonObject {
  const { bound, runnable } = objectOf(value);
  return bound || runnable ? innermost(bound ?? runnable) : objectOf(value);
}
