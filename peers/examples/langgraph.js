// An agent as a LangGraph node. Needs OPENAI_API_KEY.
import { MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { agent, openCuecard } from 'cuecard';
import { langGraphNode } from 'cuecard/adapters';

const cuecard = await openCuecard(':memory:');
await cuecard.prompts.save({ name: 'support', template: 'You support {{product}}.', bind: { agentType: 'support' } });

const support = langGraphNode(cuecard, agent({ name: 'Support', type: 'support' }), {
  model: new ChatOpenAI({ model: 'gpt-5.6' }),
  context: { product: 'Acme' },
});
const graph = new StateGraph(MessagesAnnotation)
  .addNode('support', support)
  .addEdge(START, 'support')
  .compile({ checkpointer: new MemorySaver() });

const { messages } = await graph.invoke(
  { messages: ['Where is my order?'] },
  { configurable: { thread_id: 'chat-1' } },
);
const [run] = (await cuecard.runs.list({ session: 'chat-1' })).items;
console.log(`${run?.prompt?.name}@${run?.prompt?.version}: ${messages.at(-1)?.text}`);

await cuecard.close();
