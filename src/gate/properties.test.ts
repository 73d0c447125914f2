import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createGate, createPartialReader } from './index.js';

const check = (property) =>
  fc.assert(property, { seed: Number(process.env.SEED ?? 7), numRuns: Number(process.env.RUNS ?? 400) });
const anything = createGate({});

const PIECES = [
  ...'{}[]():,"\'\\/*#`“”„：， \n.-1aé🌧',
  ...[
    '<think>',
    '</think>',
    '```',
    'true',
    'None',
    '...',
    '{"a":1}',
    '[1]',
    '\\n',
    '\\u',
    '1e999',
    '__proto__',
    '"a":',
  ],
];
const awkward = (maxLength) => fc.string({ unit: fc.constantFrom(...PIECES), maxLength, size: 'max' });
const text = fc.oneof(awkward(6), fc.string({ unit: 'binary', maxLength: 4 }));
const { json, container } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      text,
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.integer(),
      fc.tuple(fc.nat(), fc.nat(9)).map(([digits, places]) => digits / 10 ** places),
      fc.constantFrom(true, false, null),
    ),
    tie('container'),
  ),
  container: fc.oneof(fc.array(tie('json'), { maxLength: 4 }), fc.dictionary(text, tie('json'), { maxKeys: 4 })),
}));
const written = (values) =>
  fc.tuple(values, fc.constantFrom(0, 2)).map(([value, indent]) => JSON.stringify(value, null, indent));
const compact = (source) => JSON.stringify(JSON.parse(source));

test('valid JSON that fits comes back unchanged', () => {
  check(
    fc.property(written(json), (source) => {
      const result = anything.check(source);
      expect([JSON.stringify(result.value), result.repairs]).toEqual([compact(source), []]);
    }),
  );
});

test('the tolerant reader agrees with JSON.parse', () => {
  check(
    fc.property(written(json), (source) => {
      expect(JSON.stringify(anything.check(`Here:\n\`\`\`json\n[${source},]\n\`\`\``).value)).toBe(
        `[${compact(source)}]`,
      );
    }),
  );
});

/** The value as Python or JavaScript would print it. */
function loosely(value, style) {
  const quote = (string) =>
    `'${JSON.stringify(string)
      .slice(1, -1)
      .replace(/\\.|'/g, (found) => (found === "'" ? "\\'" : found === '\\"' ? '"' : found))}'`;
  if (typeof value === 'string') return quote(value);
  if (typeof value !== 'object' || value === null)
    return { true: 'True', false: 'False', null: 'None' }[value] ?? JSON.stringify(value);
  const members = Object.entries(value).map(
    ([key, member]) => (Array.isArray(value) ? '' : `${quote(key)}: `) + loosely(member, style),
  );
  return (Array.isArray(value) ? '[%]' : '{%}').replace('%', () => members.join(style));
}

test('loose syntax gives the value that was meant', () => {
  check(
    fc.property(container, fc.constantFrom(', ', ', // "c" }\n', '，', ' /* ] */,'), (value, separator) => {
      expect(JSON.stringify(anything.check(loosely(value, separator)).value)).toBe(JSON.stringify(value));
    }),
  );
});

test('no proper prefix of an object or array is accepted', () => {
  const source = fc.oneof(
    written(container),
    container.map((value) => loosely(value, ', ')),
  );
  check(
    fc.property(source, fc.constantFrom('', 'Here: ', '```json\n'), (whole, lead) => {
      for (let end = 0; end < whole.length; end++) expect(anything.check(lead + whole.slice(0, end)).ok).toBe(false);
    }),
  );
});

test('two values for one key are never accepted', () => {
  check(
    fc.property(text, written(json), written(json), fc.constantFrom('', ' ', '\n'), (key, first, second, gap) => {
      fc.pre(compact(first).length !== compact(second).length);
      const name = JSON.stringify(key) + gap;
      expect(anything.check(`[{${name}:${first},${name}:${second}}]`).issues).toMatchObject([
        { kind: 'duplicate_key' },
      ]);
    }),
  );
});

test('a number that would be rounded is never accepted, wherever it stands', () => {
  const lossy = fc.constantFrom('9007199254740993', '0.10000000000000000001', '1e-400', '-1E+400', '1.2345678e-320');
  check(
    fc.property(lossy, fc.nat(40), (number, pad) => {
      expect(anything.check(`[${' '.repeat(pad)}${number}]`).issues).toMatchObject([{ kind: 'lossy_number' }]);
    }),
  );
});

test('arbitrary text never throws, and what is accepted is valid', () => {
  const gates = [
    anything,
    createGate({
      type: 'object',
      properties: { a: { anyOf: [{ type: 'integer' }, { type: 'array', items: { $ref: '#' } }] } },
    }),
    createGate({ type: 'array', items: { enum: ['a', 1, { a: 1 }] } }),
  ];
  check(
    fc.property(awkward(24), (reply) => {
      for (const gate of gates) {
        const result = gate.check(reply);
        expect(result.ok ? gate.validate(result.value).length === 0 : result.issues.length > 0).toBe(true);
      }
    }),
  );
});

function stream(reply, sizes) {
  const reader = createPartialReader();
  for (let at = 0, turn = 0; at < reply.length; turn++) {
    const before = JSON.stringify(reader.value);
    const size = sizes[turn % sizes.length];
    const grew = reader.push(reply.slice(at, at + size));
    if (JSON.stringify(reader.value) !== before) expect(grew).toBe(true);
    at += size;
  }
  return JSON.stringify(reader.value);
}
const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });

test('chunking never changes a streamed result', () => {
  check(
    fc.property(awkward(40), sizes, (reply, chunks) => {
      expect(stream(reply, chunks)).toBe(stream(reply, [reply.length]));
    }),
  );
});

test('a streamed value ends as JSON.parse reads it', () => {
  check(
    fc.property(written(json), sizes, (source, chunks) => {
      expect(stream(`[${source}]`, chunks)).toBe(`[${compact(source)}]`);
    }),
  );
});
