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
    [{ metadata: '{"id": 9007199254740993}' }, /9007199254740993 is too large/],
    [{ variables: [{ name: 'n' }, { name: 'n ' }] }, /“n” is listed twice/],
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
  const merge = (contents, prefer = 'both') => {
    const [base, mine, theirs] = contents.map((content) => formOf({ template: '', ...content }));
    const { form, clashes } = mergeForms({ base, mine, theirs }, () => prefer);
    return { ...readForm(form).content, clashes, places: clashes.map(({ place }) => place) };
  };
  const texts = (...all) => all.map((template) => ({ template }));
  const examples = (...all) => ({ examples: all.map(([input, output]) => ({ input, output })) });
  const schema = (properties, required = Object.keys(properties)) => ({
    output: { type: 'object', properties, required },
  });
  const TEXT = { type: 'string' };

  it('takes the side that changed', () => {
    fc.assert(
      fc.property(lines, lines, (old, next) => {
        expect(merge(texts(old, next, old), 'theirs')).toMatchObject({ template: next, clashes: [] });
        expect(merge(texts(old, old, next), 'mine')).toMatchObject({ template: next, clashes: [] });
      }),
      seeded,
    );
  });

  it('loses no line that either side added, keeps their order, and brings back none that was removed', () => {
    const edits = fc.array(fc.record({ keep: fc.boolean(), add: fc.nat(2) }), { minLength: 8, maxLength: 8 });
    fc.assert(
      fc.property(edits, edits, fc.constantFrom('mine', 'theirs'), (myEdits, theirEdits, side) => {
        const base = myEdits.map((_, at) => `old ${at}`);
        const edit = (who, all) =>
          all.flatMap(({ keep, add }, at) => [
            ...(keep ? [base[at]] : []),
            ...Array.from({ length: add }, (_, n) => `${who} ${at}.${n}`),
          ]);
        const sides = { mine: edit('mine', myEdits), theirs: edit('theirs', theirEdits) };
        const contents = texts(...[base, sides.mine, sides.theirs].map((all) => all.join('\n')));
        const by = (who, all) => all.filter((line) => line.startsWith(who));
        const merged = merge(contents).template.split('\n');
        for (const who of ['mine', 'theirs']) expect(by(who, merged)).toEqual(by(who, sides[who]));
        expect(by('old', merged)).toEqual(base.filter((_, at) => myEdits[at].keep && theirEdits[at].keep));
        expect(by(side, merge(contents, side).template.split('\n'))).toEqual(by(side, sides[side]));
      }),
      seeded,
    );
  });

  it('keeps whole two sections that share lines, wherever they were added', () => {
    const some = fc.array(fc.constantFrom('', '{{/if}}', 'Be fair.'), { maxLength: 5 });
    fc.assert(
      fc.property(some, some, some, some, fc.constantFrom('\n', '\r\n'), (above, below, mine, theirs, end) => {
        const around = (...added) => ['Title', 'Rules', ...above, ...added, ...below].join(end);
        const [a, b] = [
          ['# Mine', ...mine],
          ['# Theirs', ...theirs],
        ];
        expect(merge(texts(around(), around(...a), around(...b))).template).toBe(around(...b, ...a));
      }),
      seeded,
    );
  });

  it.each([
    ['mine', ['a\nb', 'A\nb', 'a\nB'], 'A\nB', []],
    ['theirs', ['a\nb', 'a\nb\n\nmine', 'a\nB'], 'a\nB\n\nmine', []],
    ['theirs', ['a\nb\nc', 'A\nmine\nC', 'a\ntheirs\nc'], 'A\ntheirs\nC', ['Template']],
    ['both', ['a\nb', 'm1\nm2', 't1\nt2'], 't1\nt2\nm1\nm2', ['Template']],
  ])('keeps %s only where the same lines of %j changed', (prefer, sides, template, places) => {
    expect(merge(texts(...sides), prefer)).toMatchObject({ template, places });
  });

  it('merges examples by item, through edits, moves and additions', () => {
    expect(merge([examples('a1', 'b2'), examples('a3', 'b2', 'm0'), examples('a1', 'B2', 't0')], 'mine')).toMatchObject(
      { ...examples('a3', 'B2', 't0', 'm0'), clashes: [] },
    );
    expect(merge([examples('a1', 'b2'), examples('b2', 'a1'), examples('a1', 'b3')])).toMatchObject({
      ...examples('b3', 'a1'),
      clashes: [],
    });
    expect(merge([examples('a1'), examples('a2', 'm0'), examples('A1')], 'theirs')).toMatchObject({
      ...examples('A1', 'm0'),
      places: ['Example 1'],
    });
  });

  it('merges schemas by property', () => {
    expect(merge([schema({ a: TEXT }), schema({ a: TEXT, m: TEXT }), schema({ a: TEXT, t: TEXT })])).toMatchObject({
      ...schema({ a: TEXT, t: TEXT, m: TEXT }),
      clashes: [],
    });
    expect(merge([{}, schema({ m: TEXT }), schema({ t: TEXT })]).output).toEqual(schema({ t: TEXT, m: TEXT }).output);
    expect(
      merge([schema({ a: TEXT, b: TEXT }, []), schema({ b: TEXT }, []), schema({ a: TEXT, b: TEXT })]).output,
    ).toEqual(schema({ b: TEXT }).output);
    expect(merge([TEXT, { type: 'number' }, { ...TEXT, enum: ['x'] }].map((a) => schema({ a }))).places).toEqual([
      'Output schema › properties › a',
    ]);
  });

  it('merges settings, bindings, variables and tools by field', () => {
    const tool = (name) => ({ name, parameters: {} });
    const merged = merge([
      { bind: { domain: 'a', framework: 'b' }, variables: { v: {} } },
      {
        bind: { domain: 'A', framework: 'b' },
        variables: { v: { default: 1 } },
        settings: { seed: 1 },
        tools: [tool('m')],
      },
      {
        bind: { domain: 'a', framework: 'B' },
        variables: { v: { required: false } },
        settings: { topK: 2 },
        tools: [tool('t')],
      },
    ]);
    expect(merged).toMatchObject({
      bind: { domain: 'A', framework: 'B' },
      variables: { v: { default: 1, required: false } },
      settings: { seed: 1, topK: 2 },
      tools: [tool('t'), tool('m')],
      clashes: [],
    });
  });

  it.each([
    ['mine', 'b'],
    ['theirs', 'c'],
    ['both', 'c'],
  ])('never joins two single values, when asked for %s', (prefer, model) => {
    expect(merge([{ model: 'a' }, { model: 'b' }, { model: 'c' }], prefer)).toMatchObject({
      model,
      clashes: [{ place: 'Model', values: { mine: 'b', theirs: 'c' } }],
    });
  });
});
