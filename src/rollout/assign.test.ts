import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assign, changeShare, dropArms, openRollout } from './assign.js';
import { planRollout } from './plan.js';

const open = (versions, share, id = 'r1') =>
  openRollout(id, planRollout({ versions, share }, { control: 1, hasSchema: true, now: 0 }));
const users = Array.from({ length: 40_000 }, (_, index) => `user-${index}`);
const fraction = (test) => users.filter(test).length / users.length;

test('consecutive ids split by the share, evenly among challengers', () => {
  const rollout = open([2, 3], 0.2);
  for (const version of [2, 3]) expect(fraction((user) => assign(rollout, user) === version)).toBeCloseTo(0.1, 2);
});

test('neighbouring units, and neighbouring rollouts, are independent', () => {
  const [first, second] = [open([2], 0.5, 'r1'), open([2], 0.5, 'r2')];
  const both = (a, b) => a === 2 && b === 2;
  expect(fraction((user) => both(assign(first, user), assign(second, user)))).toBeCloseTo(0.25, 2);
  expect(fraction((user, at) => both(assign(first, user), assign(first, `user-${at + 1}`)))).toBeCloseTo(0.25, 2);
});

test('the hash never changes, since running rollouts depend on it', () => {
  const rollout = JSON.parse(JSON.stringify(open([2, 3, 4], 0.75)));
  expect(users.slice(0, 24).reduce((text, user) => text + assign(rollout, user), '')).toMatchInlineSnapshot(
    `"144342442344233244322324"`,
  );
});

test('a raise moves units only from the control, and a cut only to it', () => {
  const shares = fc.array(fc.integer({ min: 1, max: 99 }), { minLength: 1, maxLength: 4 });
  const holds = (percents, drop) => {
    let before = drop ? dropArms(open([2, 3, 4], 0.3), [3]) : open([2, 3, 4], 0.3);
    for (const percent of percents) {
      const after = changeShare(before, percent / 100);
      const side = after.arms[0].share > before.arms[0].share ? before : after;
      const moved = users.slice(0, 2000).filter((user) => assign(before, user) !== assign(after, user));
      expect(moved.every((user) => assign(side, user) === 1)).toBe(true);
      expect(fraction((user) => assign(after, user) !== 1)).toBeCloseTo(percent / 100, 1);
      before = after;
    }
  };
  fc.assert(fc.property(shares, fc.boolean(), holds), { seed: 1, numRuns: 20 });
});

test('the units of a dropped arm get the control, and no others move', () => {
  const before = open([2, 3], 0.5);
  const after = dropArms(before, [2]);
  expect(after.epoch).toBe(1);
  expect(fraction((user) => assign(after, user) === (assign(before, user) === 3 ? 3 : 1))).toBe(1);
});

test('only a different share opens an epoch', () => {
  const rollout = open([2], 0.1);
  expect(changeShare(rollout, 0.1)).toBe(rollout);
  expect(changeShare(rollout, 0.5).epoch).toBe(1);
});

test.each([0, 1, 10, -0.1, 0.00001, Number.NaN, '0.5'])('a share of %j is refused', (share) => {
  expect(() => changeShare(open([2], 0.1), share)).toThrow(/between 0 and 1/);
});
