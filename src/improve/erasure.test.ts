import { expect, it, vi } from 'vitest';
import { openForTest } from '../../test/support/engines.js';
import { modelOf, route, teach, tickets } from '../../test/support/improve.js';
import { improve } from '../index.js';

it("keeps none of a unit's text from a search where an erasure would miss it", async () => {
  const [model, teacher] = [modelOf('test/model', route), modelOf('test/teacher', teach)];
  const cuecard = await openForTest(undefined, { model });
  await cuecard.prompts.save({ name: 'p', template: 'Route the ticket.' });
  for (const [index, { input, expected }] of tickets(60).entries()) {
    const { id } = await cuecard.run({ prompt: { id: 'p' } }, input, { unit: `user-${index}` });
    await cuecard.runs.review(id, { verdict: 'corrected', correction: expected });
  }
  await cuecard.datasets.add('tickets', { runs: { prompt: 'p', review: 'corrected' } });
  const keep = vi.spyOn(cuecard.evals, 'keepAnswers');
  await improve(cuecard, { prompt: 'p', dataset: 'tickets', teacher, budget: 300 });
  expect(teacher.calls.length).toBeGreaterThan(0);
  const { items } = await cuecard.runs.list({ source: 'eval', limit: 500 });
  expect(items.length).toBeGreaterThan(60);
  expect(JSON.stringify(items)).not.toContain('Ticket #');

  const edits = keep.mock.calls.flatMap(([kept]) => kept.filter(({ unit }) => !unit).map(({ key }) => key));
  expect(await cuecard.evals.findAnswers(edits)).not.toEqual([]);
  await cuecard.runs.erase({ unit: 'user-0' });
  expect(await cuecard.evals.findAnswers(edits)).toEqual([]);
});
