// Gemini is written and read by Google's AI SDK package, over our own HTTP, so that it has the same limits as the rest.
import { ReadableStream as NodeStream } from 'node:stream/web';
import { type ProviderAddress, type ProviderResponse, readEventData, readText, requestProvider } from '../http.js';
import type { Plan } from '../plan.js';
import type { Transport } from '../planned-model.js';
import { argumentQuoter } from '../written-arguments.js';
import { WRITTEN } from './read-result.js';
import { aiSdkTransport } from './transport.js';

/** The package wants an object there. */
const quoteArguments = argumentQuoter('args', (text) => ({ [WRITTEN]: text }));
/** The package is given this base URL, and its requests go to the provider's. */
const PLACEHOLDER = 'http://gemini.invalid';

export async function geminiTransport(provider: ProviderAddress, modelId: string): Promise<Transport> {
  const { createGoogleGenerativeAI } = await import('@ai-sdk/google');

  function forPlan({ signal, onProgress }: Plan): Transport {
    const send: typeof fetch = async (url, init) => {
      const path = String(url).slice(PLACEHOLDER.length);
      const response = await requestProvider(provider, { path, body: String(init?.body), signal, onProgress });
      const streams = response.contentType.includes('event-stream');
      return new Response(
        streams
          ? (NodeStream.from(quotedEvents(response)) as ReadableStream)
          : quoteArguments(await readText(response)),
      );
    };
    const model = createGoogleGenerativeAI({ baseURL: PLACEHOLDER, apiKey: '', fetch: send })(modelId);
    return aiSdkTransport(model, provider.id);
  }

  return {
    format: 'ai-sdk',
    generate: (plan) => forPlan(plan).generate(plan),
    stream: (plan) => forPlan(plan).stream(plan),
  };
}

async function* quotedEvents(response: ProviderResponse): AsyncIterable<Uint8Array> {
  for await (const events of readEventData(response)) {
    for (const data of events) yield Buffer.from(`${quoteArguments(data).replace(/(?<=^|\n)/g, 'data: ')}\n\n`);
  }
}
