import { describe, expect, it, vi } from 'vitest';
import { evalEngine } from '../../test/support/evals.js';
import { agent, tool } from '../index.js';
import { evaluate } from './index.js';

const PROMPTS = [
  { template: 'Old {{tone}} {{topic}}', variables: { tone: 'calm' } },
  { template: 'New {{tone}} {{topic}}', variables: { tone: 'warm' } },
];

async function recorded(options = {}) {
  const { cuecard, server } = await evalEngine(PROMPTS, (system, last) => `${system.slice(0, 3)} ${last}`, options);
  const ids = [];
  for (const input of ['a', 'b', 'c']) {
    ids.push(
      (await cuecard.run({ prompt: { id: 'p' } }, input, { context: { topic: 'tea' }, unit: `user-${input}` })).id,
    );
  }
  return { cuecard, server, ids };
}

describe('a replay', () => {
  it('expects corrections and approved outputs, and gives each version its own defaults', async () => {
    const { cuecard, server, ids } = await recorded();
    await cuecard.runs.review(ids[0], { verdict: 'approved' });
    await cuecard.runs.review(ids[1], { verdict: 'corrected', correction: 'New b' });
    const { rows, warnings } = await evaluate(cuecard, { versions: ['p@1', 'p@2'], replay: 10 });

    expect(Object.fromEntries(rows.map((row) => [row.expected, row.results.map(({ score }) => score)]))).toEqual({
      'Old a': [1, 0],
      'New b': [0, 1],
    });
    expect(server.calls.map(({ messages }) => messages[0].text)).toContain('New warm tea');
    expect(warnings).toContain('Only 2 of the 10 runs asked for have been reviewed.');
  });

  it('says so when it can only measure agreement, and never replays an eval', async () => {
    const { cuecard } = await recorded();
    await evaluate(cuecard, { versions: ['p@2'], replay: 10 });
    const result = await evaluate(cuecard, { versions: ['p@1', 'p@2'], replay: 10 });
    expect(result).toMatchObject({ rowCount: 3, versions: [{ score: 1 }, { score: 0 }] });
    expect(result.warnings[0]).toContain('agreement with the recorded outputs');
  });

  it('says so when the runs hold no content', async () => {
    const { cuecard } = await recorded({ capture: 'metrics' });
    await expect(evaluate(cuecard, { versions: ['p'], replay: 5 })).rejects.toThrow(/3 of the live runs.*no content/);
  });

  it('never executes a tool, though rows of data do', async () => {
    const execute = vi.fn(() => 'refunded');
    const support = agent({
      name: 'Support',
      tools: [tool({ name: 'refund', parameters: { type: 'object' }, execute })],
    });
    const { cuecard } = await evalEngine([], (_, last) =>
      last === 'Refund me' ? { toolCalls: [{ name: 'refund', arguments: '{}' }] } : 'Done',
    );
    await cuecard.run(support, 'Refund me');

    const { rows } = await evaluate(cuecard, { agent: support, replay: 1 });
    expect(execute).toHaveBeenCalledTimes(1);
    expect(rows[0].results[0].calls[0].output).toEqual([{ name: 'refund', arguments: {} }]);

    const data = [{ input: 'Refund me', expected: 'Done' }];
    expect((await evaluate(cuecard, { agent: support, data })).versions[0].score).toBe(1);
  });

  it('offers the tools that a run had in code, and expects its first calls', async () => {
    const execute = vi.fn(() => 'refunded');
    const refund = tool({ name: 'refund', description: 'Pays back.', parameters: { type: 'object' }, execute });
    const { cuecard, server } = await evalEngine([{ template: 'Old' }, { template: 'New' }], (system, last) =>
      last === 'Refund me'
        ? { toolCalls: [{ name: 'refund', arguments: system === 'Old' ? '{}' : '{"all":true}' }] }
        : 'Done',
    );
    await cuecard.run(agent({ name: 'Support', prompt: { id: 'p' }, tools: [refund] }), 'Refund me');

    const { versions } = await evaluate(cuecard, { versions: ['p@1', 'p@2'], replay: 1 });
    expect(versions.map(({ score }) => score)).toEqual([1, 0]);
    expect(server.calls.at(-1).body.tools).toEqual(server.calls[0].body.tools);
    expect(server.calls[0].body.tools).toHaveLength(1);
    expect(execute).toHaveBeenCalledTimes(1);
  });

  it('passes an approved verdict whose reasoning is reworded', async () => {
    const output = {
      type: 'object',
      properties: { reasoning: { type: 'string' }, verdict: { enum: ['pass', 'fail'] } },
    };
    let calls = 0;
    const { cuecard } = await evalEngine([{ output }], () =>
      JSON.stringify({ reasoning: `Try ${++calls}.`, verdict: 'pass' }),
    );
    await cuecard.runs.review((await cuecard.run({ prompt: { id: 'p' } }, 'Hi')).id, { verdict: 'approved' });
    expect((await evaluate(cuecard, { versions: ['p'], replay: 1 })).versions[0].score).toBe(1);
  });

  it.each(['prompt', 'agent'])("never expects a correction that breaks the %s's schema", async (owner) => {
    const properties = { reasoning: { type: 'string' }, verdict: { enum: ['pass', 'fail'] } };
    const output = { type: 'object', properties, required: ['reasoning', 'verdict'] };
    const { cuecard } = await evalEngine([owner === 'prompt' ? { output } : {}], (_, last) => last);
    const grader = agent({ name: 'G', prompt: { id: 'p' }, ...(owner === 'agent' && { output }) });
    const { id } = await cuecard.run(grader, '{"reasoning":"Fine.","verdict":"pass"}');
    const { runId } = await cuecard.run(grader, 'No JSON').catch((error) => error);
    for (const run of [id, runId]) {
      const correct = (correction) => cuecard.runs.review(run, { verdict: 'corrected', correction });
      for (const wrong of [{ verdcit: 'FAILED' }, { verdict: 'FAILED' }, { reasoning: 1 }, {}, 'fail']) {
        await expect(correct(wrong)).rejects.toThrow(/does not fit the run's output schema/);
      }
      expect((await correct({ verdict: 'fail' })).review.state).toBe('corrected');
    }
  });

  it("gives a tenant's runs of an agent that tenant's prompt again", async () => {
    const { cuecard } = await evalEngine([{ template: 'Shared', bind: { agentId: 'judge' } }], (system) => system);
    await cuecard.prompts.save({ name: 'acme', template: 'Acme', bind: { agentId: 'judge', tenant: 'acme' } });
    await cuecard.agents.save({ name: 'judge' });
    for (const tenant of ['acme', 'globex']) await cuecard.run('judge', 'Hi', { tenant });
    const { rows } = await evaluate(cuecard, { agent: 'judge', replay: 2 });
    expect(rows.map(({ results }) => results[0].score)).toEqual([1, 1]);
  });

  it('is erased with its unit, even while it runs', async () => {
    const { cuecard } = await recorded();
    const scorer = async () => Boolean(await cuecard.runs.erase({ unit: 'user-a' }));
    const { id } = await evaluate(cuecard, { versions: ['p'], replay: 3, scorer, concurrency: 1, by: 'unit' });
    expect(await cuecard.runs.erase({ unit: 'user-b' })).toEqual({ runs: 2 });
    expect((await cuecard.evals.rows(id)).items.map(({ input }) => input)).toEqual(['c']);
    expect(JSON.stringify(await cuecard.evals.get(id))).not.toContain('user-b');
  });
});
