import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';

const PACKAGES = {
  openai: createOpenAI,
  anthropic: createAnthropic,
  google: createGoogleGenerativeAI,
  compatible: (config) => createOpenAICompatible({ ...config, name: 'compatible', supportsStructuredOutputs: true }),
};

/** The model that `provider/id` names, made by that provider's own AI SDK package. */
export function sdkModel(name: string, providers) {
  const [provider, id] = name.split('/');
  return PACKAGES[provider](providers[provider])(id);
}
