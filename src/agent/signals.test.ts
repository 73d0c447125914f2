import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { agent } from '../index.js';
import { scriptedModel } from '../testing/index.js';

const context = { policy: 'Refunds are given within 30 days. See rule R-12.' };
const CLAIM = 'You promised refunds at any time.';
const cited = (quote, id = 'R-12') => JSON.stringify({ quote, id });

async function setUp(replies, config = {}, prompt = {}) {
  const cuecard = await openForTest();
  await cuecard.prompts.save({ name: 'p', template: 'Policy: {{policy}}', ...prompt });
  const helper = agent({ name: 'A', prompt: { id: 'p' }, model: scriptedModel(replies), ...config });
  return { cuecard, run: (input = CLAIM, options = {}) => cuecard.run(helper, input, { context, ...options }) };
}

it('the returned run has the spans that are stored', async () => {
  const { cuecard, run } = await setUp(['Ask for Dana Holt within 45 days, not 30.']);
  const { id, ungrounded } = await run();
  expect(ungrounded).toEqual([
    { path: '', text: '45', kind: 'number' },
    { path: '', text: 'Dana Holt', kind: 'name' },
  ]);
  expect((await cuecard.runs.get(id)).content.ungrounded).toEqual(ungrounded);
});

it('a declared confidence, a bounded number and a label are not flagged', async () => {
  const output = z.object({
    certainty: z.number(),
    marks: z.array(z.object({ score: z.number().min(0).max(100).nullable() })),
    level: z.enum(['P1', 'P2']),
    count: z.int(),
    price: z.number().min(0),
  });
  const reply = JSON.stringify({ certainty: 0.85, marks: [{ score: 73 }], level: 'P1', count: 61, price: 19 });
  const { run } = await setUp([reply], { output, signals: { confidence: 'certainty', sources: ['policy'] } });
  expect((await run()).ungrounded.map(({ path }) => path)).toEqual(['count', 'price']);
});

describe('a quote or an id', () => {
  const output = z.object({ quote: z.string(), id: z.string() });
  const grounding = { quote: 'quote', id: 'id' };

  it('is asked for again until it is in a source', async () => {
    const replies = [cited('within 60 days'), cited('within 30 days', 'R-13'), cited('within 30 days')];
    const { attempts, outcome, ungrounded } = await (await setUp(replies, { output, signals: { grounding } })).run();
    expect(attempts.map(({ issues = [] }) => issues.map(({ kind, path }) => kind + path))).toEqual([
      ['ungrounded/quote'],
      ['ungrounded/id'],
      [],
    ]);
    expect({ outcome, ungrounded }).toEqual({ outcome: 'reasked', ungrounded: [] });
  });

  it.each([
    [undefined, 'clean'],
    [['policy', 'input'], 'clean'],
    [['policy'], 'invalid_output'],
  ])("that repeats the user's claim, under the stored sources %j, ends %s", async (sources, ending) => {
    const { run } = await setUp(
      [cited('refunds at any time')],
      { output, maxReasks: 0 },
      { signals: { grounding, sources } },
    );
    expect(
      await run().then(
        ({ outcome }) => outcome,
        ({ code }) => code,
      ),
    ).toBe(ending);
  });

  it('may come from a tool, unless only other tools are named', async () => {
    const tools = { search: () => 'Shipping is free.', echo: () => 'Nothing.' };
    const replies = [{ toolCalls: [{ name: 'search', arguments: {} }] }, cited('Shipping is free')];
    const under = async (sources) =>
      (await setUp(replies, { output, tools, maxReasks: 0, signals: { grounding, sources } })).run();
    expect((await under(['policy'])).outcome).toBe('clean');
    expect((await under(['policy', 'search'])).outcome).toBe('clean');
    expect((await failureOf(under(['policy', 'echo']))).message).toContain('not in the sources (policy, echo)');
  });

  it('is only flagged when it may come from a file', async () => {
    const { run } = await setUp([cited('on page two')], { output, signals: { grounding } });
    const content = [{ type: 'file', url: 'data:application/pdf;base64,AAAA', mediaType: 'application/pdf' }];
    expect(await run([{ role: 'user', content }])).toMatchObject({ outcome: 'clean', ungrounded: [{ path: 'quote' }] });
  });
});
