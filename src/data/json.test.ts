import { expect, it } from 'vitest';
import { isSameJson } from './json.js';

it('finds two values the same exactly when their JSON is', () => {
  const scalars = [null, 0, 1, '1', '', false];
  const wrap = (values) => values.flatMap((a) => [[a], { 0: a }, { a }, { a, b: 1 }, { b: 1, a }, [a, a]]);
  const texts = [...scalars, [], {}, ...wrap(scalars), ...wrap(wrap([null, 1]))].map((value) => JSON.stringify(value));
  const wrong = texts.flatMap((a) => texts.filter((b) => isSameJson(JSON.parse(a), JSON.parse(b)) !== (a === b)));
  expect(wrong).toEqual([]);
});
