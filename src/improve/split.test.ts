import { expect, it } from 'vitest';
import { seededRandom, shuffled } from './random.js';
import { questionOf, splitRows, takeRows } from './split.js';

const questionsOn = (side) => new Set(side.flatMap(({ rows }) => rows.map(({ question }) => question)));

it('takes letter case, spacing and the order of keys for the same question', () => {
  const question = questionOf({ a: 'Card  lost', b: [{ text: 'two\nlines' }] });
  expect(questionOf({ b: [{ text: 'Two lines ' }], a: ' CARD\u00a0LOST' })).toBe(question);
  expect(questionOf({ a: 'two lines', b: 'card lost' })).not.toBe(question);
});

it('never parts duplicates or groups, however they chain, and does not depend on the order', () => {
  for (let seed = 0; seed < 50; seed++) {
    const random = seededRandom(seed);
    const pick = (size) => Math.floor(random() * size);
    const rows = Array.from({ length: 80 }, () => ({ question: `q${pick(90)}`, group: pick(3) ? `g${pick(60)}` : '' }));
    const { heldOut, search } = splitRows(rows);
    const [held, searched] = [questionsOn(heldOut), questionsOn(search)];
    const groupsOf = (side) =>
      rows.filter(({ question, group }) => group && side.has(question)).map(({ group }) => group);
    expect(rows.filter(({ question }) => held.has(question) === searched.has(question))).toEqual([]);
    expect(groupsOf(held).filter((group) => groupsOf(searched).includes(group))).toEqual([]);
    expect(questionsOn(splitRows(shuffled(rows, random)).heldOut)).toEqual(held);
  }
});

it('takes a few rows of every group before all rows of one', () => {
  const items = [500, 2, 2].map((length, hash) => ({ hash, rows: Array.from({ length }) }));
  expect(takeRows(items, 9).map(({ rows }) => rows.length)).toEqual([3, 2, 2]);
});
