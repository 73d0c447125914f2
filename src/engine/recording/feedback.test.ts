import { expect, it } from 'vitest';
import { openForTest } from '../../../test/support/engines.js';
import { newRunId } from '../../agent/index.js';

it.each([
  [newRunId(Date.now()), 'm'.repeat(64), true],
  [newRunId(Date.now()), 'm'.repeat(100), false],
  [newRunId(Date.now()), 'a\u200bb', false],
  [crypto.randomUUID(), 'correct', false],
])('the engine and the store agree on feedback %#', async (runId, metric, valid) => {
  const cuecard = await openForTest();
  const taken = await cuecard.feedback(runId, { [metric]: 1 }).then(
    () => true,
    () => false,
  );
  const { rejected } = await cuecard.runs.write({ runs: [], feedback: [{ runId, metric, value: 1, createdAt: 1 }] });
  expect([taken, rejected.length === 0]).toEqual([valid, valid]);
});
