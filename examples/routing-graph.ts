// A router picks a specialist, and the conversation builds up in the graph's state.
import { agent, type Message, openCuecard } from 'cuecard';
import { append, END, merge, replace, START, StateGraph } from 'cuecard/graph';
import { scriptedModel } from 'cuecard/testing';
import { z } from 'zod';

// Set CUECARD_MODEL, as in openai/gpt-5.6, for a real model. These scripted replies stand in for one.
const model =
  process.env.CUECARD_MODEL ?? scriptedModel(['{"team": "billing"}', 'The second charge will be reversed.']);

const cuecard = await openCuecard(':memory:', { model });
await cuecard.prompts.save({
  name: 'billing',
  template: 'You handle billing for {{product}}.',
  bind: { agentType: 'billing' },
});

const Team = z.enum(['billing', 'technical']);
const router = agent({
  name: 'Router',
  description: 'Picks the team for a question',
  output: z.object({ team: Team }),
});

const graph = new StateGraph({
  messages: append<Message>(),
  context: merge(),
  sessionId: replace<string>(),
  team: replace<z.infer<typeof Team>>('technical'),
})
  .addNode('route', cuecard.node(router, { update: (run) => ({ team: run.output.team }) }))
  .addNode('billing', cuecard.node(agent({ name: 'Billing', type: 'billing' })))
  .addNode('technical', cuecard.node(agent({ name: 'Technical support' })))
  .addEdge(START, 'route')
  .addConditionalEdges('route', ({ team }) => team)
  .addEdge('billing', END)
  .addEdge('technical', END)
  .compile();

const { team, messages } = await graph.invoke({
  messages: { role: 'user', content: 'I was charged twice.' },
  context: { product: 'a photo editor' },
  sessionId: 'chat-17',
});
console.log(`Routed to ${team}.`);
for (const { role, content } of messages) console.log(`${role}: ${content}`);
await cuecard.close();
