import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { evaluate } from '../src/evals/index.js';
import { append, replace, START, StateGraph } from '../src/graph/index.js';
import { agent, tool } from '../src/index.js';
import { scriptedModel } from '../src/testing/index.js';
import { cli } from './support/cli.js';
import { openForTest } from './support/engines.js';
import { folderWith } from './support/folder-with.js';
import { runRecord } from './support/runs.js';
import { eachStore } from './support/stores.js';

const prices = { 'scripted/model': { input: 1000, output: 0 } };
const usage = { inputTokens: 250, outputTokens: 1 };

eachStore(({ freshUrl, key }) => {
  const run = (url, ...args) => cli([...args, '--store', url, ...(key ? ['--key', key] : [])]);

  it('prints costs as a table, as JSON, and as CSV in which text stays text', async () => {
    const url = await freshUrl();
    const { runs } = await openForTest(url, { key });
    const records = [{ tenant: '=1+1', cost: 2 }, { tenant: 'Ä;"b"' }, { cost: 0.5 }, { source: 'eval', cost: 9 }];
    await runs.write({ runs: records.map(runRecord) });
    const costs = (...args) => run(url, 'costs', '--since', '1d', '--by', 'tenant', ...args);

    expect((await costs('--json')).json.rows).toMatchObject([
      { tenant: '=1+1', runs: 1, cost: 2 },
      { tenant: 'Ä;"b"', cost: null, unpriced: 1 },
      { tenant: null, cost: 0.5 },
    ]);
    expect((await costs()).stdout).toMatch(/Total +3 +\$2\.50 +1 [\s\S]*eval +1 +\$9\.00/);
    const period = async (since) => (await run(url, 'costs', '--since', since)).stdout.split('\n')[0];
    const said = 'The live calls in all environments, from 2020-01-01 10:00Z.';
    expect(await period('2020-01-01T10:00Z')).toBe(said);
    expect(await period('2020-01-01T10:30Z')).toBe(`${said} The period was widened to whole hours.`);
    const out = join(folderWith(), 'costs.csv');
    await costs('--out', out);
    expect(readFileSync(out, 'utf8').split('\r\n').slice(0, 3)).toEqual([
      '\ufeff"tenant","source","runs","cost","unpriced","simulated","input_tokens","output_tokens"',
      `"'=1+1","live",1,2,0,0,100,20`,
      '"Ä;""b""","live",1,,1,0,100,20',
    ]);
  });

  it('shows a long chat with each turn once, finds its text, and hides what was redacted', async () => {
    const url = await freshUrl();
    const cuecard = await openForTest(url, { key, prices, redact: (text) => text.replaceAll('hunter2', '[hidden]') });
    await cuecard.prompts.save({ name: 'chat', template: 'Speak like {{who}}.' });
    const look = tool({ name: 'look', parameters: { type: 'object', properties: {} }, execute: () => 'a parcel' });
    const chat = agent({ name: 'Chat', prompt: { id: 'chat' }, tools: [look] });
    const answers = Array.from({ length: 30 }, (_, at) => ({
      text: `Answer ${at}. ${'So it goes. '.repeat(9)}`,
      usage,
    }));
    const model = scriptedModel([{ toolCalls: [{ name: 'look', arguments: {} }], usage }, ...answers]);
    let last = { id: '', history: [] };
    for (const at of answers.keys()) {
      const options = { model, sessionId: 's', history: last.history, context: { who: 'a pirate' } };
      last = await cuecard.run(chat, `Question ${at}: hunter2`, options);
    }
    await cuecard.feedback(last.id, { helpful: 1 });
    await cuecard.flush();

    const { stdout } = await run(url, 'runs', 'session', 's');
    expect(stdout).toMatch(/^Session s: 30 runs, \$7\.75\n[\s\S]*chat@1[\s\S]*Scores: helpful=1/);
    expect(stdout.match(/(Question|Answer) \d+|look\(|a parcel|a pirate|hunter2/g)).toEqual([
      ...['a pirate', 'Question 0', 'look(', 'a parcel'],
      ...answers.flatMap((_, at) => [`Question ${at}`, `Answer ${at}`]).slice(1),
    ]);
    const { next } = await cuecard.runs.session('s', { limit: 28 });
    const { items } = await cuecard.runs.session('s', { cursor: next });
    expect(items.map(({ turns }) => turns.length)).toEqual([2, 2]);
    expect((await run(url, 'runs', 'session', 'other', '--json')).json.error.code).toBe('session_not_found');

    expect((await run(url, 'runs', 'show', last.id)).stdout).toContain('System\n  Speak like a pirate.');
    const found = async (search) => (await run(url, 'runs', '--search', search, '--since', '1h', '--json')).json.length;
    expect([await found('QUESTION 27'), await found('hunter2')]).toEqual([3, 0]);
  });
});

it("totals an eval's calls and its judge's apart from live calls", async () => {
  const model = scriptedModel(() => ({ text: 'pass', usage }));
  const cuecard = await openForTest(':memory:', { prices, model });
  for (const name of ['p', 'judge']) await cuecard.prompts.save({ name, template: 'Grade it.' });
  await cuecard.run({ prompt: { id: 'p' } }, 'x');
  await evaluate(cuecard, { versions: ['p'], data: [{ input: 'a' }, { input: 'b' }], judge: 'judge' });
  expect(await cuecard.runs.costs()).toMatchObject({
    rows: [{ prompt: 'p', runs: 1, cost: 0.25 }],
    sources: [{ source: 'live' }, { source: 'eval', cost: 0.5 }, { source: 'judge', cost: 0.5 }],
  });
});

it("names a graph's nodes in its session, and totals their costs", async () => {
  const url = join(folderWith(), 'cuecard.db');
  const cuecard = await openForTest(url, { prices, model: scriptedModel(() => ({ text: 'Hi', usage })) });
  const writer = agent({ name: 'Writer', instructions: 'Write.' });
  await new StateGraph({ messages: append(), sessionId: replace() })
    .addNode('draft', cuecard.node(writer))
    .addNode('polish', cuecard.node(writer))
    .addNode('by hand', async (_, options) => void (await cuecard.run(writer, 'Hello', options)))
    .addEdge(START, 'draft')
    .addEdge('draft', 'polish')
    .addEdge('polish', 'by hand')
    .compile()
    .invoke({ messages: 'Hello', sessionId: 's' });

  const { rows } = await cuecard.runs.costs({ by: 'tag:node' });
  expect(rows).toMatchObject(['draft', 'polish', null].map((tag) => ({ tag, cost: 0.25 })));
  const { stdout } = await cli(['runs', 'session', 's', '--store', url]);
  expect(stdout.match(/^\w+ · Writer/gm)).toEqual(['draft · Writer', 'polish · Writer']);
});
