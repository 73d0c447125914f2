// A managed prompt in a LangChain sequence. Needs OPENAI_API_KEY.
import { StringOutputParser } from '@langchain/core/output_parsers';
import { RunnableLambda } from '@langchain/core/runnables';
import { ChatOpenAI } from '@langchain/openai';
import { openCuecard } from 'cuecard';
import { langChainRunnable } from 'cuecard/adapters';

const cuecard = await openCuecard(':memory:');
await cuecard.prompts.save({ name: 'support', template: 'You support {{product}}.' });

// Stands where `prompt.pipe(model)` stood.
const support = langChainRunnable(cuecard, { prompt: { id: 'support' } }).pipe(new ChatOpenAI({ model: 'gpt-5.6' }));
const lookUp = RunnableLambda.from((/** @type {string} */ input) => ({ input, product: 'Acme' }));

const chain = lookUp.pipe(support).pipe(new StringOutputParser());
const text = await chain.invoke('Where is my order?', { configurable: { unit: 'user-17' } });
const [run] = (await cuecard.runs.list({ unit: 'user-17' })).items;
console.log(`${run?.prompt?.name}@${run?.prompt?.version}: ${text}`);

const pieces = await support.pipe(new StringOutputParser()).stream({ input: 'And my refund?', product: 'Acme' });
for await (const piece of pieces) process.stdout.write(piece);
console.log();

await cuecard.close();
