// A managed prompt with the OpenAI SDK. Needs OPENAI_API_KEY.
import { openCuecard } from 'cuecard';
import { toOpenAiChat, toOpenAiResponses, viaOpenAi } from 'cuecard/adapters';
import OpenAI from 'openai';

const client = new OpenAI();
const cuecard = await openCuecard(':memory:');
await cuecard.prompts.save({ name: 'support', template: 'You support {{product}}.', model: 'openai/gpt-5.6' });
const support = { prompt: { id: 'support' } };
const options = { context: { product: 'Acme' }, unit: 'user-17' };

// Your client makes the request, and the run is checked and recorded.
const run = await cuecard.run(support, 'Where is my order?', { ...options, connect: viaOpenAi(client) });
console.log(`${run.prompt.name}@${run.prompt.version}: ${run.output}`);

// Or take only the request, and do the rest yourself.
const rendered = await cuecard.render(support, 'Where is my order?', options);
console.log((await client.responses.create(toOpenAiResponses(rendered))).output_text);
console.log((await client.chat.completions.create(toOpenAiChat(rendered))).choices[0]?.message.content);

await cuecard.close();
