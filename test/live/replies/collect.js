// node test/live/replies/collect.js SIZE [INPUTS] > replies.jsonl
// What a real model writes when nothing enforces the schema: each task, asked in three ways, on its first INPUTS inputs.
import { agent, openCuecard } from 'cuecard';
import { startLlamaServer } from '../model/llama-server.js';
import { TASKS } from './tasks.js';

const [size, inputCount] = process.argv.slice(2);
const server = await startLlamaServer(size);
const cuecard = await openCuecard(':memory:');

async function render({ schema }, prompt, input) {
  const draft = cuecard.prompts.draft({ name: 'task', ...prompt });
  return (await cuecard.render({ agent: agent({ name: 'Task', output: schema }), draft }, input)).messages;
}

const ways = {
  schema: (task, input) => render(task, { template: task.job }, input),
  example: (task, input) => {
    const [question, output] = task.example;
    return render(task, { template: task.job, examples: [{ input: question, output }] }, input);
  },
  words: ({ job, shape }, input) => [{ role: 'user', content: `${job} Answer in JSON, as ${shape}.\n\n${input}` }],
};

let seed = 0;
for (const [name, task] of Object.entries(TASKS)) {
  for (const [way, ask] of Object.entries(ways)) {
    for (const input of task.inputs.slice(0, inputCount)) {
      const response = await fetch(`${server.baseURL}/chat/completions`, {
        method: 'POST',
        body: JSON.stringify({ messages: await ask(task, input), temperature: 0.7, seed: ++seed, max_tokens: 80 }),
      });
      if (!response.ok) throw new Error(await response.text());
      const [{ message, finish_reason: finish }] = (await response.json()).choices;
      const { schema } = task;
      console.log(
        JSON.stringify({ model: server.name, task: name, way, input, schema, text: message.content, finish }),
      );
    }
  }
}
await cuecard.close();
await server.close();
