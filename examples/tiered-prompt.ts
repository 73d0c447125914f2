// One agent whose prompt depends on who is asking.
import { agent, openCuecard } from 'cuecard';

interface Customer {
  name: string;
  tier: 'free' | 'pro';
}

const cuecard = await openCuecard(':memory:');
await cuecard.prompts.save({ name: 'support/free', template: 'Help {{name}} briefly, and point to the manual.' });
await cuecard.prompts.save({
  name: 'support/pro',
  template: 'Help {{name}} in depth. Offer a call within {{hours}} hours.',
});

const support = agent<string, Customer>({
  name: 'Support',
  // Set CUECARD_MODEL, as in openai/gpt-5.6, for a real model. The simulated one needs no key.
  model: process.env.CUECARD_MODEL ?? 'simulated',
  instructions: 'Never promise a refund.',
  prompt: ({ context }) =>
    context.tier === 'pro' ? { id: 'support/pro', variables: { hours: 4 } } : { id: 'support/free' },
});

for (const tier of ['free', 'pro'] as const) {
  const run = await cuecard.run(support, 'My export fails.', { context: { name: 'the customer', tier } });
  console.log(`${run.prompt.name}@${run.prompt.version}: ${JSON.stringify(run.messages[0]?.content)}`);
}
await cuecard.close();
