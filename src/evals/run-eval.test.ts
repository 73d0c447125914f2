import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { failureOf } from '../../test/support/engines.js';
import { evalEngine, numberedRows } from '../../test/support/evals.js';
import { agent } from '../index.js';
import { evaluate } from './index.js';

const TWO = [{ template: 'Old.' }, { template: 'New.' }];
const versions = ['p@1', 'p@2'];
/** Of 40 rows, only the old version passes 3, and only the new one 12. */
const threeAgainstTwelve = (system, row) => ((system === 'Old.' ? row > 3 && row <= 15 : row <= 3) ? 'no' : 'yes');

describe('comparing', () => {
  it('pairs the rows, lists those that flipped, and stays out of live statistics', async () => {
    const prices = { 'openai/m': { input: 1, output: 2 } };
    const reply = (system, row) => ({ text: threeAgainstTwelve(system, row), usage: { input: 1000, output: 500 } });
    const { cuecard } = await evalEngine(TWO, reply, { prices });
    const { rows, failures: _, ...report } = await evaluate(cuecard, { versions, data: numberedRows(40) });

    expect(report.versions.map(({ ref, score }) => [ref, score])).toEqual([
      ['p@1', 0.7],
      ['p@2', 0.925],
    ]);
    expect(report.versions[0].cost).toBeCloseTo(0.08);
    expect(report.comparisons).toMatchObject([{ test: 'mcnemar', improved: 12, regressed: 3, verdict: 'better' }]);
    expect(report.comparisons[0].p).toBeCloseTo(0.03516, 5);
    expect(await cuecard.evals.get(report.id)).toEqual(report);
    expect((await cuecard.evals.rows(report.id, { flipped: true })).items).toEqual(rows.slice(0, 15));
    expect((await cuecard.runs.stats('p')).versions).toEqual([]);
    expect((await cuecard.runs.list({ source: 'eval' })).items).toHaveLength(80);
  });

  it('refuses to compare two models under an agent that names its own', async () => {
    const { cuecard, server } = await evalEngine([{ model: 'openai/large' }, { model: 'openai/small' }], () => 'yes');
    const under = (model) => evaluate(cuecard, { versions, data: numberedRows(2), agent: agent({ name: 'A', model }) });
    await expect(under('openai/large')).rejects.toThrow(/p@2 differs from p@1 only in its model/);
    expect(server.calls).toEqual([]);
    await under(undefined);
    expect(new Set(server.calls.map(({ body }) => body.model))).toEqual(new Set(['large', 'small']));
  });

  it('takes neither repeats nor rows of one source for more evidence', async () => {
    const { cuecard, server } = await evalEngine(TWO, (system) => (system === 'New.' ? 'yes' : 'no'));
    const data = numberedRows(20).map((row, index) => ({ ...row, Source: `document ${index % 5}` }));
    const result = await evaluate(cuecard, { versions, data, groupBy: 'source', repeats: 3 });
    expect(server.calls).toHaveLength(120);
    expect(result).toMatchObject({
      itemCount: 5,
      comparisons: [{ p: expect.closeTo(0.0625), verdict: 'no-difference' }],
    });
    expect(result.warnings).toEqual([expect.stringContaining('fewer than 30')]);
  });

  it('uses the paired t test for graded scores', async () => {
    const { cuecard } = await evalEngine(TWO, (system, row) => String(system === 'New.' ? row / 10 : 0));
    const result = await evaluate(cuecard, { versions, data: numberedRows(3), scorer: ({ output }) => Number(output) });
    const [{ test, difference, low, high }] = result.comparisons;
    expect([test, ...[difference, low, high].map((value) => value.toFixed(3))]).toEqual([
      'paired-t',
      '0.200',
      '-0.048',
      '0.448',
    ]);
  });

  it('does not take a few equal gains for certainty', async () => {
    const { cuecard } = await evalEngine(TWO, (system) => (system === 'New.' ? '0.6' : '0.5'));
    const result = await evaluate(cuecard, { versions, data: numberedRows(3), scorer: ({ output }) => Number(output) });
    expect(result.comparisons).toMatchObject([{ p: expect.closeTo(0.25), low: null, verdict: 'no-difference' }]);
  });

  it('keeps to the version that was live at the start, and to its concurrency', async () => {
    let [open, most] = [0, 0];
    const { cuecard } = await evalEngine(TWO, async (system, row) => {
      most = Math.max(most, ++open);
      await (row === '1' ? cuecard.prompts.promote('p', 2) : sleep(10));
      open -= 1;
      return system === 'Old.' ? 'yes' : 'no';
    });
    const result = await evaluate(cuecard, { versions: ['p'], data: numberedRows(20), concurrency: 3 });
    expect([result.versions[0].score, most]).toEqual([1, 3]);
  });

  it("runs a draft, and an agent's own prompt, with the agent's instructions", async () => {
    const { cuecard } = await evalEngine([{ bind: { agentType: 't' } }], (system) => system);
    const options = { agent: agent({ name: 'A', type: 't', instructions: 'Be brief.' }), data: numberedRows(1) };
    const own = await evaluate(cuecard, options);
    const draft = await evaluate(cuecard, {
      ...options,
      versions: [{ draft: cuecard.prompts.draft({ name: 'd', template: 'Try.' }) }],
    });
    expect([own, draft].map((result) => [result.versions[0].ref, result.rows[0].results[0].calls[0].output])).toEqual([
      ['p@1', 'Be brief.\n\nAnswer.'],
      ['d', 'Be brief.\n\nTry.'],
    ]);
  });
});

describe('cells', () => {
  async function rendered(prompt, text) {
    const { cuecard } = await evalEngine([prompt], (system) => system);
    const { rows } = await evaluate(cuecard, { versions: ['p'], data: { name: 'a.csv', text }, scorer: () => true });
    return rows.map((row) => row.results[0].calls[0].output);
  }

  it('take the names, types and defaults of the variables', async () => {
    const template = '{{tone}} {{json max_price}} {{zip}}{{#if vip}} VIP{{/if}}{{#each tags}} #{{this}}{{/each}}';
    const variables = { tone: 'calm', max_price: { type: 'number' } };
    const text = 'Tone;Max Price ;ZIP;VIP;Tags\n;1,5;007;FALSE;"[""a""]"\nwarm;2;010;TRUE;[]';
    expect(await rendered({ template, variables }, text)).toEqual(['calm 1.5 007 #a', 'warm 2 010 VIP']);
  });

  it('stay text where the template compares them', async () => {
    const template = '{{#if vip}}VIP{{else}}plain{{/if}} {{#ifEquals paid "yes"}}paid{{/ifEquals}}';
    expect(await rendered({ template }, 'vip,paid\nno,yes')).toEqual(['plain paid']);
  });

  it('give `input` to a template that places it, and never `expected`', async () => {
    expect(await rendered({ template: 'Q: {{input}} {{json this}}' }, 'input,expected\nhi,secret')).toEqual([
      'Q: hi {"input":"hi"}',
    ]);
  });

  it('are refused by line when they do not fit', async () => {
    const prompt = { template: '{{n}}', variables: { n: { type: 'integer' } } };
    await expect(rendered(prompt, 'n\n1\n\nmany')).rejects.toThrow('Line 4 of a.csv: "n" must be a whole number');
  });
});

describe('faults', () => {
  it('count as failures when they are a row’s own', async () => {
    const replies = { 1: { status: 500 }, 2: { text: '', finish: 'filtered' }, 3: { status: 400 } };
    const { cuecard } = await evalEngine([{ template: '{{x}}' }], (_, row) => replies[row] ?? 'yes');
    const data = numberedRows(8).map((row, index) => (index === 7 ? row : { ...row, x: 'x' }));
    const [version] = (await evaluate(cuecard, { versions: ['p'], data })).versions;
    expect(version).toMatchObject({ score: 4 / 7, failed: 4, unscored: 1 });
    expect(version.errors).toEqual({
      model_unavailable: 1,
      content_filtered: 1,
      model_rejected: 1,
      missing_variables: 1,
    });
  });

  it.each([
    ['a missing column', { template: '{{topic}}' }, {}, /cannot run on any row.*topic.*columns are: input, expected/s],
    ['a misnamed input', {}, { data: [{ question: 'x', expected: 'y' }] }, /Nothing in the data reaches p/],
    ['an unknown model', {}, { model: 'nobody/m' }, /nobody/],
    ['an unknown version', {}, { versions: ['p@1', 'p@9'] }, /9/],
    [
      'a judge that lacks a column',
      {},
      { judge: { draft: { id: 'j', name: 'j', version: 0, active: true, template: '{{rubric}}' } } },
      /rubric/,
    ],
    ['a misspelt option', {}, { feild: 'x' }, /`feild` is not an option/],
  ])('stop before any call for %s', async (_, prompt, options, message) => {
    const { cuecard, server } = await evalEngine([prompt], () => 'yes');
    await expect(evaluate(cuecard, { versions: ['p'], data: numberedRows(3), ...options })).rejects.toThrow(message);
    expect(server.calls).toHaveLength(0);
  });

  it.each([
    [401, 500, 'model_unauthorized', 4],
    [400, 500, 'model_rejected', 16],
    [400, 3, 'model_rejected', 3],
    [503, 500, 'model_unavailable', 16],
    [429, 3, 'model_rate_limited', 3],
  ])('stop early when every call gets a %i, of %i rows', async (status, rows, code, most) => {
    const { cuecard, server } = await evalEngine([{}], () => ({ status }));
    const error = await failureOf(evaluate(cuecard, { versions: ['p'], data: numberedRows(rows), concurrency: 4 }));
    expect(error).toMatchObject({ name: 'EvalStoppedError', code });
    expect(server.calls.length).toBeLessThanOrEqual(most);
    expect((await cuecard.evals.list()).items).toEqual([]);
  });
});

describe('calls that were not answered', () => {
  it.each([
    [
      'cannot change a clear verdict',
      (system, row) => (row === '1' ? { status: 503 } : system === 'New.' ? 'no' : 'yes'),
      'worse',
    ],
    ['are not losses', (system, row) => (system === 'New.' && row <= 2 ? { status: 503 } : 'yes'), 'no-difference'],
    [
      'give no gain when the provider rejects only the baseline’s requests',
      (system, row) => (system === 'Old.' && row % 4 === 3 ? { status: 400 } : 'yes'),
      'incomplete',
    ],
    [
      'are a tie when the provider rejects a row for every version',
      (_, row) => (row % 4 === 3 ? { status: 400 } : 'yes'),
      'no-difference',
    ],
    [
      'void a verdict that they could change',
      (system, row) => (system === 'Old.' || row > 6 ? 'yes' : row === '6' ? { status: 503 } : 'no'),
      'incomplete',
    ],
    [
      'void any verdict when they are many',
      (system, row) => (row % 2 ? { status: 429 } : system === 'New.' ? 'yes' : 'no'),
      'incomplete',
    ],
  ])('%s', async (_, reply, verdict) => {
    const { cuecard } = await evalEngine(TWO, reply);
    const { comparisons, failures } = await evaluate(cuecard, { versions, data: numberedRows(40), concurrency: 1 });
    expect(comparisons[0].verdict).toBe(verdict);
    expect(failures).toHaveLength(verdict === 'incomplete' ? 1 : 0);
  });

  it('cannot pass a minimum', async () => {
    const { cuecard } = await evalEngine([{}], (_, row) => (row > 2 ? { status: 503 } : 'yes'));
    const { failures } = await evaluate(cuecard, {
      versions: ['p'],
      data: numberedRows(4),
      scorers: { a: { minScore: 0.9 } },
    });
    expect(failures).toEqual(['p may be below the minimum of 0.9 on a: 2 of its calls have no score.']);
  });

  it('stop the eval when a judge scores none of one version', async () => {
    const prompts = [...TWO, { name: 'judge', template: 'Judge {{output}}' }];
    const { cuecard } = await evalEngine(
      prompts,
      (system) => ({ 'Judge Old.': 'pass', 'Judge New.': { status: 503 } })[system] ?? system,
    );
    await expect(evaluate(cuecard, { versions, data: numberedRows(3), judge: 'judge' })).rejects.toThrow(
      /No call of p@2 has a score/,
    );
  });
});

describe('columns', () => {
  async function sent(template, name, text, options = {}) {
    const { cuecard } = await evalEngine([{ template }], (system, last) =>
      system === last ? system : `${system}/${last}`,
    );
    const { rows } = await evaluate(cuecard, { versions: ['p'], data: { name, text }, ...options });
    return rows.map(({ results, expected }) => [results[0].calls[0].output, expected]);
  }

  it.each([
    ['S', 'a.csv', 'A title\ntext,category\nHi,a', { input: 'text', expected: 'Category' }, 'S/Hi'],
    ['S', 'a.csv', 'Input,Expected Output,Metadata\nHi,a,', {}, 'S/Hi'],
    ['S {{q}}', 'a.csv', 'Input,Expected Output\n"{""q"":""007""}",a', {}, 'S 007'],
    ['S {{q}}', 'a.jsonl', '{"input":{"q":1,"input":"Hi"},"expectedOutput":"a"}', {}, 'S 1/Hi'],
    [
      'S {{q}}',
      'a.jsonl',
      '{"inputs":{"q":1,"r":2},"outputs":"a"}',
      { input: 'inputs', expected: 'outputs' },
      'S 1/{"r":2}',
    ],
    ['S {{input.q}}', 'a.jsonl', '{"input":{"q":1},"expected":"a"}', {}, 'S 1'],
    ['S', 'a.jsonl', '{"input":{"q":1},"expected":"a"}', {}, 'S/{"q":1}'],
  ])('fill %j from %s: %j', async (template, name, text, options, output) => {
    expect(await sent(template, name, text, options)).toEqual([[output, 'a']]);
  });

  it.each([
    ['{"input":"a","expected":"a"}\n\n{"inptu":"b","expected":"b"}', {}, /Line 3 of a.jsonl has no "input".*inptu/],
    ['{"imput":"a","q":1,"expected":"a"}', {}, /Line 1 of a.jsonl has "imput" but no `input`/],
    ['{"text":"a","expected":"a"}', { input: 'txt' }, /no column "txt".*text, expected/],
  ])('are refused when the input would be lost: %j', async (text, options, message) => {
    await expect(sent('S {{#q}}!{{/q}}', 'a.jsonl', text, options)).rejects.toThrow(message);
  });
});

describe('resuming', () => {
  async function interrupted(options = {}) {
    const { cuecard, server } = await evalEngine(TWO, () => 'yes', options);
    const run = (more = {}) => evaluate(cuecard, { versions, data: numberedRows(10), concurrency: 1, ...more });
    const stop = new AbortController();
    const error = await failureOf(run({ signal: stop.signal, onProgress: ({ done }) => done === 6 && stop.abort() }));
    expect(error).toMatchObject({ code: 'aborted', done: 6, total: 20 });
    server.calls.length = 0;
    return { run, server };
  }

  it('pays only for what is left, and in full once the eval has finished', async () => {
    const { run, server } = await interrupted();
    expect(await run()).toMatchObject({ resumed: 6, versions: [{ score: 1, calls: 10 }, { score: 1 }] });
    expect(server.calls).toHaveLength(14);
    expect((await run()).resumed).toBe(0);
  });

  it.each([
    ['another model', { model: 'openai/other' }, 0],
    ['other settings', { agent: agent({ name: 'A', settings: { temperature: 0.1 } }) }, 0],
    ['a fresh start', { fresh: true }, 0],
    ['reordered rows, less one', { data: numberedRows(10).slice(1).reverse() }, 4],
    ['more repeats', { repeats: 2 }, 6],
  ])('reuses only what still holds with %s', async (_, change, resumed) => {
    expect((await (await interrupted()).run(change)).resumed).toBe(resumed);
  });

  it('retries passing faults, and nothing else', async () => {
    let down = true;
    const { cuecard, server } = await evalEngine([{}], (_, row) =>
      row === '1' ? { text: '', finish: 'filtered' } : down && row === '2' ? { status: 503 } : 'yes',
    );
    const run = () => evaluate(cuecard, { versions: ['p'], data: numberedRows(4) });
    expect((await run()).warnings).toEqual([expect.stringContaining('retry only those')]);
    down = false;
    expect(await run()).toMatchObject({ resumed: 3, versions: [{ score: 0.75 }] });
    expect(server.calls).toHaveLength(5);
  });
});

describe('limits on what is stored', () => {
  it.each([{ capture: 'metrics' }, { redact: (text) => text.replace(/secret/g, '***') }])(
    'hold for evals too: %o',
    async (options) => {
      const { cuecard } = await evalEngine([{}], (_, last) => (last === 'later' ? { status: 503 } : last), options);
      const data = [
        { input: 'secret', note: 'secret', expected: 'secret' },
        { input: 'later', expected: 'later' },
      ];
      const run = () => evaluate(cuecard, { versions: ['p'], data, by: 'note' });
      const { id } = await run();
      const { items } = await cuecard.evals.rows(id);
      expect(items[0].results[0].score).toBe(1);
      expect(JSON.stringify([items, await cuecard.evals.get(id)])).not.toContain('secret');
      expect(await run()).toMatchObject({ resumed: 0, versions: [{ score: 1, unscored: 1 }] });
    },
  );
});

it.each([
  ['confirms', '{"verdict":"yes"}', 1],
  ['corrects', '{"verdict":"no"}', 0],
  ['withdraws', 'NO_ANSWER', 0],
  ['meets an outage over', { status: 503 }, null],
])('scores the follow-up when the model %s a value amid prose', async (_, followUp, score) => {
  const output = { type: 'object', properties: { verdict: { enum: ['yes', 'no'] } }, required: ['verdict'] };
  const replies = { 1: '{"verdict":"yes"}', 2: 'El formato sería:\n{"verdict":"yes"}' };
  const { cuecard, server } = await evalEngine([{}], (_, last) => replies[last] ?? followUp);
  const options = { versions: ['p'], agent: agent({ name: 'A', output }), data: numberedRows(2), concurrency: 1 };
  const { rows } = await evaluate(cuecard, options);
  expect(rows.map(({ results }) => results[0].score)).toEqual([1, score]);
  expect(server.calls).toHaveLength(3);
});
