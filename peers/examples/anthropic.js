// A managed prompt with the Anthropic SDK. Needs ANTHROPIC_API_KEY.
import Anthropic from '@anthropic-ai/sdk';
import { openCuecard } from 'cuecard';
import { toAnthropic, viaAnthropic } from 'cuecard/adapters';

const client = new Anthropic();
const cuecard = await openCuecard(':memory:');
await cuecard.prompts.save({
  name: 'support',
  template: 'You support {{product}}.',
  model: 'anthropic/claude-sonnet-4-6',
});
const support = { prompt: { id: 'support' } };
const options = { context: { product: 'Acme' }, unit: 'user-17' };

// Your client makes the request, and the run is checked and recorded.
const run = await cuecard.run(support, 'Where is my order?', { ...options, connect: viaAnthropic(client) });
console.log(`${run.prompt.name}@${run.prompt.version}: ${run.output}`);

// Or take only the request, and do the rest yourself.
const message = await client.messages.create(toAnthropic(await cuecard.render(support, 'Where is my order?', options)));
for (const block of message.content) if (block.type === 'text') console.log(block.text);

await cuecard.close();
