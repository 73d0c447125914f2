import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stretchesOf } from '../../console/src/diff/rows.js';
import { changesBetween } from '../../console/src/draft/changes.js';
import { formOf, readForm } from '../../console/src/draft/form.js';
import { mergeForms } from '../../console/src/draft/merge.js';
import { canonicalFields } from '../../src/prompt/hash.js';
import { diffVersions, hashContent, toPromptContent } from '../../src/prompt/index.js';
import { FULL_PROMPT } from './full-prompt.js';

const PINS = { tone: { name: '_tone', version: 1, template: 'Be kind.' } };
const seeded = { seed: 7, numRuns: 200 };
const lines = fc.array(fc.constantFrom('', 'a', 'b', 'c', 'd\r'), { maxLength: 30 }).map((all) => all.join('\n'));
const roundTrip = (content) => toPromptContent(readForm(JSON.parse(JSON.stringify(formOf(content)))).content);

describe('the form of a prompt', () => {
  it('gives back the content that it was made from', () => {
    expect(roundTrip(FULL_PROMPT)).toEqual(FULL_PROMPT);
    const json = fc.jsonValue({ maxDepth: 2 });
    fc.assert(
      fc.property(json, json, (input, fallback) => {
        const content = toPromptContent({
          template: 'x',
          examples: [{ input, output: input }],
          variables: { v: { default: fallback } },
        });
        expect(hashContent(roundTrip(content))).toBe(hashContent(content));
      }),
      seeded,
    );
  });

  it.each([
    [{ maxOutputTokens: '2,000' }, /Longest answer.*not a plain number/],
    [{ tools: '[' }, /Tools: This is not valid JSON/],
    [{ settings: '[1]' }, /Model settings/],
    [{ variables: [{ name: 'a' }, { name: 'a' }] }, /“a” is listed twice/],
  ])('names what is wrong with %j', (change, problem) => {
    expect(readForm({ ...formOf(), ...change }).problem).toMatch(problem);
  });
});

describe('changes between versions', () => {
  it.each(Object.keys(FULL_PROMPT))('include a change of %s alone', (field) => {
    const without = { ...FULL_PROMPT, [field]: field === 'template' ? '' : undefined };
    expect(changesBetween(without, FULL_PROMPT)).toHaveLength(1);
  });

  it("are as many as the engine's, for a prompt with every field that it compares", () => {
    const [bare, full] = [{ template: '' }, { ...FULL_PROMPT, partials: PINS }];
    expect(Object.keys(full).sort()).toEqual(Object.keys(canonicalFields(bare)).sort());
    expect(changesBetween(bare, full)).toHaveLength(diffVersions(bare, full).length);
  });

  it('tell the text "1" from the number 1', () => {
    const [change] = changesBetween(
      { template: '', examples: [{ input: '1', output: '' }] },
      { template: '', examples: [{ input: 1, output: '' }] },
    );
    expect(change?.before).not.toBe(change?.after);
  });

  it('are laid out in rows that spell both texts', () => {
    fc.assert(
      fc.property(lines, lines, (before, after) => {
        const rows = stretchesOf(before, after).flatMap((stretch) => stretch.rows);
        const textOf = (side) => rows.flatMap((row) => row[side]?.text ?? []).join('\n');
        expect([textOf('before'), textOf('after')]).toEqual([before, after]);
      }),
      seeded,
    );
  });
});

describe('merging two edits', () => {
  it('takes the side that changed', () => {
    fc.assert(
      fc.property(lines, lines, (old, next) => {
        const [base, edited] = [formOf({ template: old }), formOf({ template: next })];
        expect(mergeForms({ base, mine: edited, theirs: base }, 'theirs')).toEqual({ form: edited, clashes: [] });
        expect(mergeForms({ base, mine: base, theirs: edited }, 'mine')).toEqual({ form: edited, clashes: [] });
      }),
      seeded,
    );
  });

  it.each([
    ['mine', 'a\nb\n\nmine'],
    ['theirs', 'a\nB'],
    ['both', 'a\nB\n\nmine'],
  ] as const)('keeps %s where the edits touch', (prefer, template) => {
    const [base, mine, theirs] = ['a\nb', 'a\nb\n\nmine', 'a\nB'].map((text) => formOf({ template: text }));
    expect(mergeForms({ base, mine, theirs }, prefer)).toEqual({
      form: formOf({ template }),
      clashes: ['Instructions'],
    });
  });

  it('keeps an example that each side added', () => {
    const withExamples = (...inputs) =>
      formOf({ template: '', examples: inputs.map((input) => ({ input, output: '' })) });
    const merged = mergeForms(
      { base: withExamples('a'), mine: withExamples('a', 'mine'), theirs: withExamples('a', 'theirs') },
      'mine',
    );
    expect(merged).toEqual({ form: withExamples('a', 'theirs', 'mine'), clashes: [] });
  });
});
