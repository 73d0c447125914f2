// CUECARD_TEST_DATA=FOLDER node test/live/banking77/shadow.js [SIZE]
// Two shadow rollouts on Banking77's test split: the figures in docs/methods.md. Build first.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { openCuecard } from 'cuecard';
import { seeded } from '../../support/random.js';
import { startLlamaServer } from '../model/llama-server.js';

/** Short labels, since a CPU writes slowly. */
const LABELS = {
  Refund_not_showing_up: 'refund',
  contactless_not_working: 'contactless',
  getting_spare_card: 'card',
  pending_top_up: 'top-up',
};
const CALLS_PER_CHECK = 5;

if (!process.env.CUECARD_TEST_DATA) throw new Error('Set CUECARD_TEST_DATA to the folder that holds banking77/.');
const random = seeded('shadow');
const questions = parse(readFileSync(join(process.env.CUECARD_TEST_DATA, 'banking77/test.csv')), { columns: true })
  .filter(({ category }) => category in LABELS)
  .map(({ text, category }) => ({ input: text.trim(), label: LABELS[category], order: random() }))
  .sort((a, b) => a.order - b.order);
const labels = new Map(questions.map(({ input, label }) => [input, label]));

const server = await startLlamaServer(process.argv[2] ?? '360M');
process.env.CUECARD_COMPATIBLE_BASE_URL = server.baseURL;
const cuecard = await openCuecard(':memory:', {
  model: `compatible/${server.name}`,
  scorers: { correct: ({ input, output }) => output === labels.get(input) },
  worker: { concurrency: 1 },
});
const task = "You sort the questions of a bank's customers by intent.";
const saying = (template) => ({ name: 'intent', template, output: { type: 'string', enum: Object.values(LABELS) } });
await cuecard.prompts.save(saying(`${task} Most are about a refund, so when in doubt answer "refund".`));
await cuecard.scorers.save({ name: 'correct', prompt: 'intent' });

for (const [edit, prompt] of [
  ['Drops the advice', saying(task)],
  ['Advises another label', saying(`${task} Most are about a card, so when in doubt answer "card".`)],
]) {
  const { version } = await cuecard.prompts.save(prompt);
  let status = await cuecard.rollouts.start('intent', { version, shadow: true, metric: 'correct', guardrails: [] });
  while (status.state === 'running' && questions.length > 0) {
    for (const { input } of questions.splice(0, CALLS_PER_CHECK)) {
      const run = await cuecard.run({ prompt: { id: 'intent' } }, input);
      if (run.prompt.version === version) throw new Error("A caller got the challenger's answer.");
    }
    await cuecard.work();
    status = await cuecard.rollouts.status('intent');
    console.error(`${status.shadow.compared} calls: ${status.arms.map(({ metrics }) => metrics[0].mean).join(', ')}`);
  }
  console.log(`${edit}: ${status.summary}`);
}
await cuecard.close();
await server.close();
