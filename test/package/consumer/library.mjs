// Ends abruptly, so that its run reaches the store only by way of the spool.
import { agent, openCuecard } from 'cuecard';
import { scriptedModel } from 'cuecard/testing';

const cuecard = await openCuecard('library.db');
await cuecard.prompts.save({ name: 'greeter', template: 'Greet {{name}}.' });
const greeter = agent({
  name: 'Greeter',
  model: scriptedModel(["Sure: {greeting: 'Hello, Ada'}"]),
  prompt: { id: 'greeter' },
  output: { type: 'object', properties: { greeting: { type: 'string', pattern: '^Hello' } }, required: ['greeting'] },
});
const { messages, output } = await cuecard.run(greeter, 'Hi', { context: { name: 'Ada' } });
process.stdout.write(JSON.stringify({ system: messages[0].content, output }), () => process.exit());
