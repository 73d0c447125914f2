// LLMBar's texts were written by people and models with no thought of this gate: essays, code, lists and quotations.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { publicData } from '../../test/support/public-data.js';
import { createGate } from './index.js';

const folder = publicData('llmbar');
const rows = (file) =>
  readFileSync(join(folder, file), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

describe.skipIf(!folder)('LLMBar', () => {
  const gate = createGate(z.strictObject({ why: z.string(), verdict: z.enum(['a', 'b']) }));
  const texts = () => [...new Set(rows('items.jsonl').flatMap(Object.values))].filter((text) => text.length > 30);

  test("every judge's reply gives its label, and an empty one gives none", () => {
    const labels = createGate(z.enum(['Output (a)', 'Output (b)']));
    expect(rows('replies.jsonl').filter(({ text }) => labels.check(text).value !== (text || undefined))).toEqual([]);
  });

  test('real prose around an answer neither hides it nor stands in for it', () => {
    const results = texts().map((text) => gate.check(`${text}\n{"why": "x", "verdict": "a"}\n${text}`));
    const accepted = results.filter(({ ok }) => ok);
    expect(accepted.filter(({ value }) => value.why !== 'x' || value.verdict !== 'a')).toEqual([]);
    // After an answer, "(b)" names the other label, and "Actually, …" takes the answer back.
    expect(results.filter(({ issues }) => issues && issues[0].kind !== 'conflict')).toEqual([]);
    expect(accepted.length / results.length).toBeGreaterThan(0.98);
    expect(texts().filter((text) => gate.check(text).ok)).toEqual([]);
  });

  test.each(['"', "'"])('real text between %s with nothing escaped is read exactly, or rejected', (quote) => {
    const unescaped = texts().filter((text) => !text.includes('\\'));
    const read = unescaped.map((text) => gate.check(`{"why": ${quote}${text}${quote}, "verdict": "a"}`).value?.why);
    expect(read.filter((why, index) => why !== undefined && why !== unescaped[index])).toEqual([]);
    expect(read.filter(Boolean).length / read.length).toBeGreaterThan(0.98);
  });
});
