import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { inRounds } from './in-rounds.js';

it('gives those who ask during a round one more, even if that round fails', async () => {
  const started = [];
  const rounds = inRounds(() => new Promise((resolve, reject) => started.push({ resolve, reject })));
  const first = rounds.next();
  await nextTurn();
  const later = [rounds.next(), rounds.next()];
  await nextTurn();
  expect(started).toHaveLength(1);

  started[0].reject(new Error('away'));
  await expect(first).rejects.toThrow('away');
  await nextTurn();
  started[1].resolve();
  await Promise.all([...later, rounds.finished()]);
  expect(started).toHaveLength(2);
});
