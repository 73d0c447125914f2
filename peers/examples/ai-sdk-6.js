// A managed prompt as a middleware of AI SDK 6, which this package installs under the names 'ai6' and '@ai-sdk/openai3'.
// Needs OPENAI_API_KEY.
import { openai } from '@ai-sdk/openai3';
import { generateText, streamText, wrapLanguageModel } from 'ai6';
import { openCuecard } from 'cuecard';
import { aiSdkMiddleware } from 'cuecard/adapters';

const cuecard = await openCuecard(':memory:');
await cuecard.prompts.save({ name: 'support', template: 'You support {{product}}.' });

const middleware = aiSdkMiddleware(cuecard, { prompt: { id: 'support' } });
const call = {
  model: wrapLanguageModel({ model: openai('gpt-5.6'), middleware }),
  prompt: 'Where is my order?',
  providerOptions: { cuecard: { context: { product: 'Acme' }, unit: 'user-17' } },
};

const { text, providerMetadata } = await generateText(call);
const run = await cuecard.runs.get(String(providerMetadata?.cuecard?.runId));
console.log(`${run.prompt?.name}@${run.prompt?.version}: ${text}`);

for await (const piece of streamText(call).textStream) process.stdout.write(piece);
console.log();

await cuecard.close();
