// CUECARD_TEST_DATA=FOLDER node test/live/banking77/run.js [OPTIONS OF cuecard eval]
// The generic prompt against an expert one, on Banking77's test split: the figures in docs/methods.md. Build first.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { agent, openCuecard } from 'cuecard';
import { startLlamaServer } from '../model/llama-server.js';

const BIN = join(import.meta.dirname, '../../../dist/cli/main.js');
const every = (nth, items) => items.filter((_, index) => index % nth === 0);

if (!process.env.CUECARD_TEST_DATA) throw new Error('Set CUECARD_TEST_DATA to the folder that holds banking77/.');
const questions = parse(readFileSync(join(process.env.CUECARD_TEST_DATA, 'banking77/test.csv')), { columns: true });
const intents = every(8, [...new Set(questions.map(({ category }) => category))].sort());
const rows = intents.flatMap((intent) => {
  const ofIntent = questions.filter(({ category }) => category === intent);
  return every(5, ofIntent).map(({ text }) => ({ input: text.trim(), expected: intent }));
});

const scratch = mkdtempSync(join(tmpdir(), 'cuecard-banking77-'));
process.once('exit', () => rmSync(scratch, { recursive: true }));
const [store, data] = [join(scratch, 'cuecard.db'), join(scratch, 'rows.json')];
writeFileSync(data, JSON.stringify(rows));

const classifier = { name: 'Intent classifier', description: "Sorts the questions of a bank's customers by intent" };
const output = { type: 'string', enum: intents };
const cuecard = await openCuecard(store);
await cuecard.agents.save({ id: 'classifier', ...classifier, output });
// An eval compares named prompts, so the generic one, which an agent gets when none is bound to it, is saved as one.
const { messages } = await cuecard.render(agent(classifier), 'Hello');
await cuecard.prompts.save({ name: 'generic', template: messages[0].content });
await cuecard.close();

const server = await startLlamaServer('1.7B');
const options = ['--agent', 'classifier', '--model', `compatible/${server.name}`, '--data', data, '--concurrency', '1'];
const refs = ['generic', join(import.meta.dirname, 'expert.prompt')];
execFileSync(process.execPath, [BIN, 'eval', ...refs, ...options, ...process.argv.slice(2)], {
  env: { CUECARD_URL: store, CUECARD_COMPATIBLE_BASE_URL: server.baseURL },
  stdio: 'inherit',
});
await server.close();
