import { startLlamaServer } from './model/llama-server.js';

/** Chooses the models under test: the hosted one in CUECARD_TEST_MODEL, or a local one over each wire format. */
export default async function setup({ provide }) {
  const hosted = process.env.CUECARD_TEST_MODEL;
  if (hosted) return provide('live', { models: [hosted], local: false });

  // A small context soon ends a reply that runs on.
  const { name, baseURL, close } = await startLlamaServer('135M', { contextSize: 768 });
  const connection = { baseURL, apiKey: 'not-checked-by-the-server' };
  // Chat Completions, Responses and Anthropic Messages.
  const providers = { compatible: connection, openai: connection, anthropic: connection };
  provide('live', { models: Object.keys(providers).map((prefix) => `${prefix}/${name}`), providers, local: true });
  return close;
}
