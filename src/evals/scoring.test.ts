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

  it('stops the eval with a verdict that is no score, and costs a row when it refuses', async () => {
    await expect(run((await judging({}, () => '7')).cuecard)).rejects.toThrow(/answered "7", which is no score/);
    const { cuecard } = await judging({}, (system) =>
      system.includes('1') ? { text: '', finish: 'filtered' } : 'pass',
    );
    expect((await run(cuecard)).versions[0]).toMatchObject({ score: 0.5, errors: { judge_failed: 1 } });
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
