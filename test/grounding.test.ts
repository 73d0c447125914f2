import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { findUngrounded } from '../src/stats/index.js';
import { publicData } from './support/public-data.js';

// The figures in docs/methods.md.

const rowsOf = (path) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const isFlagged = (output, ...sources) => findUngrounded({ output, sources }).spans.length > 0;
const halueval = publicData('halueval');

describe.skipIf(!halueval)('on HaluEval', () => {
  const flagged = (rows, sourcesOf) =>
    ['hallucinated_answer', 'right_answer'].map(
      (key) => rows.filter((row) => isFlagged(row[key], ...sourcesOf(row))).length,
    );

  it('catches made-up answers, and flags no right one', () => {
    const rows = rowsOf(`${halueval}/qa.jsonl`);
    const heldOut = rows.filter((_, index) => index % 2 === 1);
    expect(rows).toHaveLength(250);
    expect(flagged(rows, ({ knowledge }) => [knowledge])).toEqual([108, 0]);
    expect(flagged(heldOut, ({ knowledge }) => [knowledge])).toEqual([50, 0]);
    expect(flagged(rows, ({ knowledge, question }) => [knowledge, question])).toEqual([84, 0]);
  });
});

it('seldom flags a faithful summary', () => {
  const rows = rowsOf(new URL('fixtures/summaries.jsonl', import.meta.url));
  expect(rows).toHaveLength(90);
  expect(rows.filter(({ summary, source }) => isFlagged(summary, source))).toHaveLength(5);
});
