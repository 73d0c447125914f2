// An eval and a rollout on real replies. The prompt `name` does the job, and `age` stands for a bad edit of it.
import { describe, expect, test } from 'vitest';
import { evaluate } from '../../src/index.js';
import { models, open, PROMPTS, sentenceOf } from './support.js';

const NAMES = ['Ada', 'John', 'Lucy', 'Peter', 'Anna', 'David', 'Emma', 'Paul'];
const rows = NAMES.map((name, index) => ({ input: sentenceOf({ name, age: 30 + index }), expected: name }));

describe.each(models)('%s', (model) => {
  test('an eval finds the bad edit worse', async () => {
    const { versions, comparisons } = await evaluate(await open(model), { versions: ['name', 'age'], data: rows });
    expect(versions).toMatchObject([{ score: 1 }, { score: 0 }]);
    expect(comparisons).toMatchObject([{ verdict: 'worse' }]);
  });

  test('a rollout rolls the bad edit back', async () => {
    const cuecard = await open(model);
    await cuecard.prompts.save({ name: 'name', ...PROMPTS.age });
    // With no guardrails, a slow call cannot be what decides.
    await cuecard.rollouts.start('name', { version: 2, share: 0.5, metric: 'correct', guardrails: [] });

    const ask = ({ input }, unit) => cuecard.run({ prompt: { id: 'name' } }, input, { unit });
    let status = { state: 'running' };
    let exposed = '';
    for (let user = 0; user < 200 && status.state === 'running'; user++) {
      const row = rows[user % rows.length];
      const run = await ask(row, `user-${user}`);
      if (run.prompt.version === 2) exposed = `user-${user}`;
      await cuecard.feedback(run.id, { correct: Number(run.output.trim() === row.expected) });
      await cuecard.flush();
      status = await cuecard.rollouts.status('name');
    }
    expect(status.state).toBe('rolled-back');
    await cuecard.refresh();
    expect(await ask(rows[0], exposed)).toMatchObject({ output: 'Ada', prompt: { version: 1 } });
  });
});
