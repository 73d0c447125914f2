export { startAnthropic } from './anthropic.js';
export { startGemini } from './gemini.js';
export type { Answer, Answers, ProviderCall, ProviderServer } from './loopback.js';
export { startOpenAi } from './openai.js';
