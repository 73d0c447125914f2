// What `fillStore` puts in the dumps from 0.2.0 on, read back through the public API.
import { expect } from 'vitest';
import { agent } from '../../../src/index.js';
import { CLERK, HISTORY } from './fill-store.js';

const context = { who: 'guests' };

export async function findShop(cuecard) {
  for (const find of [findScopes, findChats, findCosts, findWork, findDataset]) await find(cuecard);
}

async function findScopes(cuecard) {
  const { prompts, agents, runs, keys } = cuecard;
  const served = async (engine, options) => (await engine.render(agent(CLERK), 'Hi', { context, ...options })).prompt;
  expect(await served(cuecard)).toMatchObject({ name: 'shop/chat', version: 1 });
  expect(await served(cuecard.forEnvironment('staging'))).toMatchObject({ name: 'shop/chat', version: 3 });
  expect(await served(cuecard, { tenant: 'globex' })).toMatchObject({ name: 'shop/globex' });
  expect((await prompts.get('shop/globex')).versions).toMatchObject([{ model: ['simulated', 'compatible/spare'] }]);
  expect((await prompts.get('shop/porter')).versions).toMatchObject([{ bind: { agentType: 'porter' } }]);
  expect(await agents.get('host', { label: 'staging' })).toMatchObject({ name: 'Trial host' });
  expect(await agents.get('host')).toMatchObject({ name: 'Host' });
  expect((await keys.list()).items).toContainEqual(expect.objectContaining({ name: 'shop', environment: 'staging' }));

  expect(await runs.scopes()).toEqual({ environments: ['production', 'staging'], tenants: ['acme', 'globex'] });
  expect((await runs.stats('shop/chat', { environment: 'staging' })).versions).toMatchObject([{ version: 3, runs: 1 }]);
  expect((await prompts.previewPromotion('shop/chat', 2)).safety.findings).toContainEqual(
    expect.objectContaining({ caller: expect.stringMatching(/clerk.*acme/), runs: 2, after: 'shop/chat@2' }),
  );
}

async function findChats({ runs }) {
  const asked = { role: 'user', content: 'Can I return it?' };
  const answered = { role: 'assistant', content: 'Of course.' };
  expect((await runs.list({ tenant: 'acme', tags: { feature: 'lobby' } })).items).toMatchObject([
    { content: { input: 'By when?', history: [...HISTORY, asked, answered] } },
    {
      content: { input: asked.content, history: HISTORY },
      feedback: { solved: 0, warm: 1, polite: 1 },
      comments: { solved: 'It gave no date.' },
    },
  ]);
  expect((await runs.session('visit')).total).toEqual({ runs: 2, cost: 2, unpriced: 0 });
  expect((await runs.list({ unit: 'leaver' })).items).toEqual([]);
}

/** They are sums, so the erased unit's run still counts. */
async function findCosts({ runs }) {
  const rowsBy = async (by, source) => (await runs.costs({ prompt: 'shop/chat', since: 0, by, source })).rows;
  expect(await rowsBy('environment')).toMatchObject([
    { environment: 'production', cost: 4, inputTokens: 4000 },
    { environment: 'staging', cost: 1 },
  ]);
  expect(await rowsBy('tenant')).toContainEqual(expect.objectContaining({ tenant: 'acme', cost: 2 }));
  expect(await rowsBy('tag:feature')).toContainEqual(expect.objectContaining({ tag: 'lobby', cost: 2 }));
  expect(await rowsBy('version', 'shadow')).toMatchObject([{ version: 2, cost: 3 }]);
}

async function findWork({ scorers, rollouts }) {
  expect((await scorers.list()).items).toMatchObject([
    { name: 'polite', prompt: 'shop/chat', judge: 'shop/judge@1', done: 3, calls: 3, cost: 3, waiting: 1 },
    { name: 'warm', prompt: 'shop/chat', judge: null, done: 3, waiting: 1 },
  ]);
  expect(await rollouts.status('shop/chat')).toMatchObject({ state: 'running', shadow: { toJudge: 1, waiting: 1 } });
  const pairs = await rollouts.pairs('shop/chat');
  expect(pairs).toMatchObject([{ input: 'Can I return it?', history: HISTORY, variables: context }]);
  expect([pairs[0].a, pairs[0].b].sort()).toEqual(['No.', 'Of course.']);
}

async function findDataset({ datasets }) {
  expect((await datasets.list()).items).toMatchObject([{ name: 'shop/golden', revision: 3, rowCount: 2 }]);
  expect(await datasets.get('shop/golden@1')).toMatchObject({ createdBy: 'fixture', note: 'By hand' });
  expect((await datasets.rows('shop/golden@1')).items).toMatchObject([{ input: 'Hello' }, { input: 'Goodbye' }]);
  expect((await datasets.rows('shop/golden')).items).toMatchObject([
    { input: 'Goodbye', expected: 'Of course.', variables: context },
    { input: 'Is it open?', unit: 'passer-by' },
  ]);
}

export async function goOnWithShop(cuecard) {
  const { prompts, runs, rollouts, datasets, store } = cuecard;
  await cuecard.work();
  const [last] = (await runs.list({ session: 'visit' })).items;
  expect(last.feedback).toEqual({ warm: 1, polite: 1 });
  expect((await rollouts.status('shop/chat')).shadow).toMatchObject({ toJudge: 2, waiting: 0 });

  // The numbers of a deleted version and a deleted dataset are not given again.
  const prompt = { name: 'shop/chat', template: 'Serve anew.' };
  await expect(prompts.push({ imports: [{ prompt, version: 4 }] })).rejects.toThrow(/never given twice/);
  expect(await prompts.save(prompt)).toMatchObject({ version: 5 });
  expect(await datasets.add('shop/scrapped', { rows: [{ input: 'Again' }] })).toMatchObject({ revision: 2 });

  // Of two old runs that arrive late, the erased unit's is dropped.
  const [oldest] = (await runs.list({ unit: 'user-2' })).items;
  const late = ['leaver', 'stayer'].map((unit, at) => ({ ...oldest, id: `${oldest.id.slice(0, -4)}000${at}`, unit }));
  await store.runs.write({ runs: late, feedback: [] });
  expect((await runs.list({ unit: 'leaver' })).items).toEqual([]);
  expect((await runs.list({ unit: 'stayer' })).items).toHaveLength(1);

  await runs.erase({ unit: 'passer-by' });
  expect((await datasets.rows('shop/golden')).items).toMatchObject([{ input: 'Goodbye' }]);
}
