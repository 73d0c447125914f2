import { describe, expect, it } from 'vitest';
import { evalEngine, numberedRows } from '../../test/support/evals.js';
import { evaluate } from './index.js';

const object = (properties, required = Object.keys(properties)) => ({ type: 'object', properties, required });
const text = { type: 'string' };
const verdict = { enum: ['pass', 'fail'] };
const graded = object({ reasoning: text, verdict });
const csv = (expected) => ({ name: 'a.csv', text: `input,expected\nx,"${expected.replaceAll('"', '""')}"` });

async function score(output, reply, data, options = {}) {
  const { cuecard } = await evalEngine([{ output }], () => reply);
  return (await evaluate(cuecard, { versions: ['p'], data, ...options })).versions[0].score;
}

describe('matching', () => {
  it.each([
    [undefined, ' Paris\n', 'Paris', 1],
    [undefined, 'paris', 'Paris', 0],
    [undefined, '7', '007', 0],
    [undefined, 'true', 'TRUE', 1],
    [undefined, '{"b":2, "a":1}', '{"a":1,"b":2}', 1],
    [verdict, 'pass', 'PASS', 1],
    [verdict, 'pass', 'fail', 0],
    [{ type: 'number' }, '1.5', '1,50', 1],
    [{ type: 'boolean' }, 'false', 'FALSE', 1],
    [{ type: 'boolean' }, 'false', 'yes', 0],
    [{ type: ['number', 'null'] }, 'null', '', 1],
    [{ type: 'array', items: text }, '["a","b"]', '["b", "a"]', 0],
    [object({ city: text }), '{"city":"Paris"}', 'Paris', 1],
    [object({ city: text }), '{"city":"Paris"}', '{"city": "Paris"}', 1],
    [graded, '{"reasoning":"Fine.","verdict":"pass"}', 'Pass', 1],
    [graded, '{"reasoning":"pass","verdict":"fail"}', 'pass', 0],
    [graded, '{"reasoning":"Fine.","verdict":"pass"}', '{"verdict":"pass"}', 1],
    [graded, '{"reasoning":"Fine.","verdict":"pass"}', '{}', 0],
    [object({ a: text, b: text }, ['a']), '{"a":"x","b":"invented"}', '{"a":"x"}', 0],
  ])('under %j scores the reply %j against the cell %j as %i', async (output, reply, expected, wanted) => {
    expect(await score(output, reply, csv(expected))).toBe(wanted);
  });

  it('compares text with a typed expected value, and can ignore case', async () => {
    expect(await score(undefined, '4', [{ input: 'x', expected: 4 }])).toBe(1);
    expect(await score(undefined, 'paris', csv('Paris'), { ignoreCase: true })).toBe(1);
  });

  it('takes a field, with its own value or a whole output as the expected one', async () => {
    const output = object({ note: text, address: object({ city: text }) });
    const data = ['Paris', { address: { city: 'Paris' } }, 'Rome', 'n'].map((expected) => ({ input: 'x', expected }));
    expect(await score(output, '{"note":"n","address":{"city":"Paris"}}', data, { field: 'address.city' })).toBe(0.5);
  });

  it.each([
    [object({ a: text, b: text }), csv('x'), {}, /Name the field to compare.*a, b/],
    [graded, csv('pass'), { field: 'verdit' }, /no field "verdit".*reasoning, verdict/],
    [undefined, csv(''), {}, /Line 2 of a.csv has no expected value/],
    [{ type: 'number' }, csv('1,234'), {}, /Line 2 of a.csv expects "1,234"/],
    [undefined, [{ input: 'x', expcted: 'y' }], {}, /no `expected` column.*input, expcted/],
  ])('refuses, before any call, what could only score 0 (%#)', async (output, data, options, message) => {
    const { cuecard, server } = await evalEngine([{ output }], () => '');
    await expect(evaluate(cuecard, { versions: ['p'], data, ...options })).rejects.toThrow(message);
    expect(server.calls).toHaveLength(0);
  });
});

describe('decisive fields', () => {
  const item = object({ why: text, size: { type: 'number' } });
  const report = object({
    reasoning: text,
    verdict,
    day: { type: 'string', format: 'date' },
    items: { type: 'array', items: item },
    tags: { type: 'array', items: text },
    sure: { type: 'number' },
  });
  const right = {
    reasoning: 'Fine.',
    verdict: 'pass',
    day: '2024-03-05',
    items: [{ why: 'Big.', size: 2 }],
    tags: ['a'],
    sure: 0.9,
  };

  async function compared(change, options = {}, expected = right) {
    const prompt = { output: report, signals: { confidence: 'sure' } };
    const { cuecard } = await evalEngine([prompt], () => JSON.stringify({ ...right, ...change }));
    const { rows, scorer } = await evaluate(cuecard, { versions: ['p'], data: [{ input: 'x', expected }], ...options });
    return { scorer, ...rows[0].results[0].calls[0] };
  }

  it('are all that is compared by default, and the report says which they are', async () => {
    expect(await compared({ reasoning: 'Good.', items: [{ why: 'Large.', size: 2 }], sure: 0.7 })).toMatchObject({
      score: 1,
      scorer: 'match on verdict, day, items, tags (not reasoning, sure)',
    });
  });

  it.each([
    [{ verdict: 'fail' }, {}, ['verdict']],
    [{ day: '2024-03-06', items: [{ why: 'Big.', size: 3 }] }, {}, ['day', 'items.0.size']],
    [{ items: [] }, {}, ['items']],
    [{ reasoning: 'Good.' }, { field: '*' }, ['reasoning']],
    [{ verdict: 'fail', tags: ['b'], day: '2024-03-06' }, { field: 'verdict, tags' }, ['verdict', 'tags.0']],
  ])('show where %j differs, under %j', async (change, options, differs) => {
    expect(await compared(change, options)).toMatchObject({ score: 0, differs });
  });

  it('give way to the text when nothing else is expected, and never hide a misspelt key', async () => {
    expect(await compared({}, {}, { reasoning: 'Poor.' })).toMatchObject({ score: 0, differs: ['reasoning'] });
    expect(await compared({}, {}, { verdict: 'pass', dya: '2024-03-05' })).toMatchObject({
      score: 0,
      differs: ['dya'],
    });
  });

  it.each([
    ['name', 0],
    ['note_title', 0],
    ['reasoning', 1],
    ['chainOfThought', 1],
    ['review_notes', 1],
  ])('include text that is not commentary: another %s scores %i', async (key, expected) => {
    const output = object({ [key]: text, ok: { type: 'boolean' } });
    const answer = (value) => JSON.stringify({ [key]: value, ok: true });
    expect(await score(output, answer('Bob'), csv(answer('Alice')))).toBe(expected);
  });

  it('are found in each branch of a union', async () => {
    const output = {
      anyOf: [object({ kind: { const: 'a' }, note: text }), object({ kind: { const: 'b' }, n: { type: 'number' } })],
    };
    expect(await score(output, '{"kind":"a","note":"x"}', csv('{"kind":"a","note":"y"}'))).toBe(1);
    expect(await score(output, '{"kind":"b","n":1}', csv('{"kind":"b","n":2}'))).toBe(0);
  });
});

describe('named scorers', () => {
  it('share the calls, and each has its own comparison and threshold', async () => {
    const prompts = [{ template: 'Old.' }, { template: 'New.' }, { name: 'judge', template: 'Judge {{output}}' }];
    const { cuecard, server } = await evalEngine(
      prompts,
      (system) => ({ 'Old.': 'no', 'New.': 'yes' })[system] ?? 'pass',
    );
    const scorers = {
      right: {},
      short: { scorer: ({ output }) => output.length < 3, minScore: 0.5 },
      kind: { judge: 'judge' },
    };
    const { rows, failures, ...report } = await evaluate(cuecard, {
      versions: ['p@1', 'p@2'],
      data: numberedRows(10),
      scorers,
    });

    expect(
      report.scorers.map(({ name, versions, comparisons }) => [name, versions[1].score, comparisons[0].verdict]),
    ).toEqual([
      ['right', 1, 'better'],
      ['short', 0, 'worse'],
      ['kind', 1, 'no-difference'],
    ]);
    expect(failures).toEqual(['p@2 scored 0 on short, below the minimum of 0.5.']);
    expect(rows[0].results[1].scores).toEqual({ right: 1, short: 0, kind: 1 });
    expect(server.calls).toHaveLength(40);
    expect(await cuecard.evals.get(report.id)).toEqual(report);
    expect((await cuecard.evals.rows(report.id)).items).toEqual(rows);
  });

  it.each([{ capture: 'metrics' }, { redact: (text) => text.replace(/secret/g, '***') }])(
    'are stored within %o',
    async (options) => {
      const { cuecard } = await evalEngine([{}], () => '{"secret":1}', options);
      const scorers = { a: {}, b: () => ({ score: 1, reason: 'secret' }) };
      const data = [{ input: 'x', note: 'secret', expected: { secret: 2 } }];
      const { id } = await evaluate(cuecard, { versions: ['p'], data, by: 'note', scorers });
      const { items } = await cuecard.evals.rows(id);
      expect(items[0].results[0].scores).toEqual({ a: 0, b: 1 });
      expect(JSON.stringify([items, await cuecard.evals.get(id)])).not.toContain('secret');
    },
  );

  it.each([
    [{ scorers: {} }, /number of scorers/],
    [{ scorers: { a: {} }, field: 'x' }, /`field` goes inside/],
    [{ scorers: { a: { min: 1 } } }, /`min`.*"a"/],
    [{ scorers: { a: { minScore: 90 } } }, /from 0 to 1/],
  ])('are checked: %j', async (options, message) => {
    const { cuecard } = await evalEngine([{}], () => 'yes');
    await expect(evaluate(cuecard, { versions: ['p'], data: numberedRows(1), ...options })).rejects.toThrow(message);
  });
});

describe('a judge', () => {
  const judging = (judge, reply) =>
    evalEngine([{}, { name: 'judge', template: 'Judge {{output}} for {{input}}.', ...judge }], (system, last) =>
      system.startsWith('Judge') ? reply(system, last) : `answer ${last}`,
    );
  const run = (cuecard) => evaluate(cuecard, { versions: ['p'], data: numberedRows(2), judge: 'judge' });

  it.each([
    [graded, '{"reasoning":"Fine.","verdict":"pass"}', 1],
    [object({ rating: { type: 'integer', minimum: 1, maximum: 5 } }), '{"rating":4}', 0.75],
    [object({ polite: { type: 'boolean' } }), '{"polite":false}', 0],
    [undefined, 'Yes.', 1],
    [undefined, '0.4', 0.4],
    [undefined, '0', 0],
  ])('under %j scores %s as %d', async (output, reply, wanted) => {
    const { cuecard } = await judging({ output }, () => reply);
    expect((await run(cuecard)).versions[0].score).toBe(wanted);
  });

  it('sees each output, and gives its reason', async () => {
    const { cuecard } = await judging({ output: graded }, (system) =>
      JSON.stringify({ reasoning: system.split('\n')[0], verdict: 'fail' }),
    );
    expect((await run(cuecard)).rows[1].results[0].calls[0].reason).toBe('Judge answer 2 for 2.');
  });

  it('gets everything as a message when its template does not place the output', async () => {
    const { cuecard } = await judging({ template: 'Judge this.' }, (_, last) =>
      String(JSON.parse(last).output === 'answer 1'),
    );
    expect((await run(cuecard)).rows.map((row) => row.results[0].score)).toEqual([1, 0]);
  });

  it('stops the eval if it never gives a score, and leaves a row unscored when it refuses', async () => {
    await expect(run((await judging({}, () => '7')).cuecard)).rejects.toThrow(/answered "7", which is no score/);
    const { cuecard } = await judging({}, (system) =>
      system.includes('1') ? { text: '', finish: 'filtered' } : 'pass',
    );
    expect((await run(cuecard)).versions[0]).toMatchObject({ score: 1, unscored: 1, errors: { judge_failed: 1 } });
  });

  it('is asked again on a rerun for its one odd verdict, and for nothing else', async () => {
    let odd = true;
    const { cuecard, server } = await judging({}, (system) => (odd && system.includes('1') ? 'Hard to say' : 'pass'));
    expect((await run(cuecard)).rows.map((row) => row.results[0].score)).toEqual([null, 1]);
    odd = false;
    expect((await run(cuecard)).versions[0]).toMatchObject({ score: 1, unscored: 0, failed: 0 });
    expect(server.calls).toHaveLength(5);
  });
});

describe('a function', () => {
  it('scores each call, and a fault in it costs no answer', async () => {
    const { cuecard, server } = await evalEngine([{}], (_, last) => last);
    const run = (scorer) => evaluate(cuecard, { versions: ['p'], data: numberedRows(4), concurrency: 1, scorer });
    await expect(run(() => 5)).rejects.toThrow(/row 1, the scorer gave 5/);
    await expect(run(({ output }) => output.nothing.here)).rejects.toThrow(/row 1, the scorer threw/);
    const result = await run(async ({ output }) => ({ score: Number(output) / 4, reason: 'Larger is better.' }));
    expect(result.versions[0].score).toBe(0.625);
    expect(server.calls).toHaveLength(4);
  });
});
