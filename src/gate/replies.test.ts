// More replies of each kind, model-written and model-labelled. A row is a reply and its value, or NO for a rejection.
import { describe, expect, test } from 'vitest';
import { createGate } from './index.js';

const NO = Symbol('rejected');
const raw = String.raw;
const string = { type: 'string' };
const integer = { type: 'integer' };
const list = (items) => ({ type: 'array', items });
const object = (properties, required = Object.keys(properties)) => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});
const item = object({ name: string, qty: integer });
const peg = { name: 'peg', qty: 4 };
const PEG = '{"name": "peg", "qty": 4}';
const tree = object({ name: string, children: list({ $ref: '#' }) }, ['name']);

function replies(title, schema, rows) {
  describe(title, () => {
    const gate = createGate(schema);
    test.each(rows)('%j', (text, value) => {
      const result = gate.check(text);
      expect(result.ok ? result.value : NO).toEqual(value);
    });
  });
}
const all = (value, texts) => texts.map((text) => [text, value]);

replies('text around an object', item, [
  ...all(peg, [
    `\ufeff${PEG}`,
    `\`\`\`json\n${PEG}`,
    `\`${PEG}\``,
    `**${PEG}**`,
    `json\n${PEG}`,
    `const answer = ${PEG};`,
    `Here's the JSON you asked for: ${PEG} Let me know if you'd like more!`,
    `${PEG}, as requested.`,
    `${PEG}\n\nNote: "qty" is an integer [1].`,
    `${PEG}\n\n[1]: https://example.com "Stock"`,
    `In the range [0, 10) I found ${PEG}`,
    `In the range (0, 10] I found ${PEG}`,
    `- [x] counted\n- [ ] shipped\n${PEG}`,
    `[2024-01-05 10:00] ${PEG}`,
    `[1, p. 4] says so. ${PEG}`,
    `[Smith, 2020] and [[Stock]] agree: ${PEG}`,
    `As ["The Peg Book", ch. 2] says: ${PEG}`,
    `Sorry :-[ here: ${PEG}`,
    `Use {name} and {{qty}}: ${PEG}`,
    raw`With $\frac{8}{2}$ we get ${PEG}`,
    `The set {1, 2, 3} aside: ${PEG}`,
    `\`\`\`js\nfunction f() { return a[0]; }\n\`\`\`\n${PEG}`,
    `\`\`\`css\np { color: red; }\n\`\`\`\n${PEG}`,
    `JSON starts with "{" and ends with "}". ${PEG}`,
    `JSON starts with '{' and a list with '['. ${PEG}`,
    `${PEG}\nIt opens with "{".`,
    `An empty {} would be wrong. ${PEG}`,
    `The format is {"name": <string>, "qty": <integer>}, so: ${PEG}`,
    `The format is {name: string, qty: number}.\n${PEG}`,
    `The format is {"name": "...", "qty": ...}.\n${PEG}`,
    `You sent {"name": "peg"}. I add the count: ${PEG}`,
    `You sent {"id": 12345678901234567890}. ${PEG}`,
    `{${PEG}}`,
    `${PEG}}`,
    `"${PEG}"`,
    `${PEG}\n${PEG}`,
    `${PEG}<|im_end|>`,
    `<tool_call>\n${PEG}\n</tool_call>`,
    `<THINK>{"name": "pin", "qty": 1}</THINK>${PEG}`,
    `[THINK]{"name": "pin", "qty": 1}[/THINK]${PEG}`,
    `Maybe {"name": "pin", "qty": 1}.</think>\n${PEG}`,
    `<think>a</think><think>{"name": "pin"</think>${PEG}`,
    `${PEG}<reasoning>Not {"name": "pin", "qty": 1}</reasoning>`,
    `<analysis>Not {"name": "pin", "qty": 1}</analysis>${PEG}`,
    `{"type": "object", "properties": {"name": {"type": "string"}, "qty": {"type": "number"}}}\n${PEG}`,
  ]),
  ...all(NO, [
    `${PEG}\nCorrection: {"name": "peg", "qty": "a few"}`,
    `${PEG}\nCorrection: {"name": "peg", "qty": 5`,
    `${PEG}\nCorrection: {"name": "peg", "qty": five}`,
    `${PEG}\nCorrection: {"qty": 5}`,
    `${PEG}\nCorrection: {name = "peg", qty = 5}`,
    `${PEG}\nCorrection: {"output": {"name": "peg", "qty": 4.5}}`,
    `${PEG}\n{`,
    `${PEG},`,
    `${PEG}, ...`,
    `${PEG}, "unit": "box"}`,
    `[${PEG}, ...]`,
    `[..., ${PEG}]`,
    `[${PEG}`,
    `[${PEG}, oops]`,
    `{"result": ${PEG}`,
    `{"error": ${PEG}}`,
    `{"example": ${PEG}}`,
    `{"a": ${PEG}, "b": {"name": "pin", "qty": 1}}`,
    `{"result": ${PEG}, "note": "a guess"}`,
    `"first": 1, "second": ${PEG}}`,
    `I can't count these. An answer would look like ${PEG}.`,
    `I need the list first, e.g. ${PEG}`,
    `It is not ${PEG}.`,
    `${PEG}<think>Or is it`,
    `${PEG}</think>`,
    'name: peg\nqty: 4',
  ]),
]);

replies('syntax', item, [
  ...all(peg, [
    '{"name": "peg"\n"qty": 4}',
    '{"qty": 4 "name": "peg"}',
    '{name: "peg" qty: 4}',
    '{"name": "peg", # the part\n "qty": 4}',
    '{"name": "peg" // it\'s "small" }\n, "qty": 4}',
    '{"name": /* a */ "peg"/* b */, "qty" /* c */ : 4// d\n}',

    '{"name": "peg", "qty": 4 // remaining stock\n}',
    '{# parts\n"name": "peg", "qty": 4}',
    "{‘name’: ‘peg’, 'qty': +4}",
    '{”name”: ”peg”, "qty": 4.0}',
    '{„name“: „peg“, "qty": 4e0}',

    '｛"name"："peg"，"qty"：4｝',
    '{"name": "peg", "qty": 4, "qty": 4}',
    '{"name": "peg",\u3000"qty":\u00a04\u200b}',
    '{"Name": "peg", " qty ": " 4 "}',
    raw`{\"name\": \"peg\", \"qty\": 4}`,
    raw`Result: "{\"name\": \"peg\", \"qty\": 4}"`,
    JSON.stringify(JSON.stringify(PEG)),
    JSON.stringify(`\`\`\`json\n${PEG}\n\`\`\``),
    JSON.stringify({ arguments: PEG }),
    `{"Item": ${PEG}}`,
    `{"data": [${PEG}]}`,
    `[{"result": ${PEG}}]`,
  ]),
  ...all(NO, [
    '{"name": "peg", "qty": 04}',
    '{"name": "peg", "qty": 4 000}',
    '{"name": "peg", "qty": 4_000}',
    '{"name": "peg", "qty": 2 + 2}',
    '{"name": "peg", "qty": 8/2}',
    '{"name": "peg", "qty": 0x4}',
    '{"name": "peg", "qty": NaN}',
    '{"name": "peg", "qty": 4.5}',
    '{"name": "peg", "qty": 4.0000000000000000001}',
    '{"name": "peg", "qty": 1e-400}',
    '{"name": "peg", "qty": true}',
    '{"name": "peg", "qty": null}',
    '{"name": "peg", "qty": [4, 5]}',
    ...['4 pcs', '4%', '$4', '04', '1.000', '0x4', 'four', '4-5', ' ', 'Infinity'].map((qty) =>
      JSON.stringify({ name: 'peg', qty }),
    ),
    '{"name": undefined, "qty": 4}',
    '{"name": string, "qty": 4}',
    '{"name": 1.10, "qty": 4}',
    '{"name": "peg, "qty": 4}',
    '{"name": "peg" or "pin", "qty": 4}',
    '{"name": "peg" "pin", "qty": 4}',
    '{"name": "p" + "eg", "qty": 4}',
    '{"name": "peg", "qty": 4]',
    '{"name": "peg", "qty": 4, "colour": "red"}',
    '{"name": "peg", "qty": 4, "Qty": 5}',
    raw`{"name": "peg", "qty": 4, "\u0071ty": 5}`,
    '{"name": "peg", "qty" : 4, "qty"\n: 5}',
    '{"name": "peg", "qty": 4, ...}',
  ]),
]);

const kept = (texts) => texts.map((note) => [`{"note": "${note}"}`, { note }]);
replies('strings', object({ note: string }), [
  ...kept([
    'a "b" and "c" too',
    '"Stop" she said',
    'Options are "a", "b", and "c".',
    'a 12" shelf',
    'a 3"x5" card',
    `he is 6'2" tall`,
    'call print("hi") now',
    '<a href="x.html">x</a>',
    'd["k"] is set',
    'She asked "why?" twice',
    'It ("the peg") broke',
    '他说"好的"然后走了',
    'use "// x" here',
    'He said, "go."',
    'tab\there\r\nand more',
    '<think>not a tag</think>',
    raw`C:\Users\tom\new`,
    raw`C:\Program Files\node\bin`,
    raw`C:\Users\Tom\x64\readme.txt`,
    raw`..\logs\today.txt`,
    raw`\bword\b\s+`,
    raw`\frac{\alpha}{\beta} \times \theta \neq \nu`,
    raw`\xi + \underline{x}`,
    raw`costs \$5`,
  ]),
  [raw`{"note": "it\'s"}`, { note: "it's" }],
  [raw`{"note": "match \"\d+\""}`, { note: raw`match "\d+"` }],
  [raw`{"note": "C:\new"}`, { note: 'C:\new' }],
  ["{'note': 'it's the dogs' bowl'}", { note: "it's the dogs' bowl" }],
  ["{'note': 'a 'b' c'}", { note: "a 'b' c" }],
  [raw`{'note': 'a\nb \\ \u00e9'}`, { note: 'a\nb \\ é' }],
  ['{“note”: “a “b” c”}', { note: 'a “b” c' }],
  ['{“note”: “a "b" c”}', { note: 'a "b" c' }],
  ['{‘note’: ‘it’s’}', { note: 'it’s' }],
  ...all(NO, [
    '{"note": "say "hi"}',
    '{"note": "use "}" here"}',
    '{"note": "x = {"a": 1}"}',
    '{"note": "a, "other": "b"}',
    '{"note": "5" or "6"}',
    "{'note': 'yes' or 'no'}",
    '{"note": "say ""hi"" ok"}',
    raw`{"note": "First line\nIt costs \$5"}`,
    raw`{"note": "a\\b\d"}`,
    raw`{"note": "C:\Data\"}`,
    raw`{"note": "cut \ud83"}`,
    raw`{'note': 'caf\xe9'}`,
    '"I cannot help with that."',
    'Just some text',
  ]),
]);

replies('backslashes across strings', object({ from: string, to: string }), [
  [raw`{"from": "C:\Data", "to": "C:\new"}`, NO],
  [raw`{"from": "\d+", "to": "one\ntwo"}`, { from: raw`\d+`, to: 'one\ntwo' }],
]);

replies('lists of numbers', list(integer), [
  ...all(
    [10, 20],
    [
      'Readings: [10, 20]',
      'The readings are [10, 20].',
      'As in [1] and [2], the readings are [10, 20].',
      'As in [2, 3]:\n[10, 20]',
      '[10, 20]\n\nSee [1].',
      '[10, 20]\n\nSources: [1]',
      '```\n[10,\n20,]\n```',
      '[10\n20]',
      '["10", "20"]',
      '{"readings": [10, 20]}',
      '"[10, 20]"',
    ],
  ),
  ['Sure! [3, 5, 8]', [3, 5, 8]],
  ['None found: []', []],
  ['[7]', [7]],
  ...all(NO, [
    'According to [1], there are no readings.',
    'I cannot tell. Sources: [1]',
    'I found [2, 3]; left out: [4, 6]',
    'I cannot tell.\n\n[1] Smith, 2020',
    'Each reading must be in [0, 100].',
    'Given [1, 2, 3] we pick [2]',
    'Input: [1, 2, 3]\nThe answer is [5].',
    '[1, 2]\nOr rather [1, 2.5, 3]',
    '[1 234]',
    '[1,, 2]',
    '[1,000, 2,000]',
    '[1, 2, // ... and so on\n]',
    '[1, 2 /* 40 more */]',
    '[1, 2, …]',
    '[1, 2], 3]',
    '[[1, 2], [3',
    '[1, null]',
    '{"error": [404]}',
    '7',
  ]),
]);

replies('lists of strings', list(string), [
  ['Per [1]: ["a", "b"]', ['a', 'b']],
  ['["a" "b"\n"c"]', ['a', 'b', 'c']],
  ['["the "big" one", "b"]', ['the "big" one', 'b']],
  ['["say "hi"", "b"]', ['say "hi"', 'b']],
  ...all(NO, ['["a, "b"]', '["a "b", "c "d"]', '["a""b"]', '[a, b]', '"a, b"', '- [ ] nothing to list', '["a"] ["b"]']),
]);

replies('lists of objects', list(item), [
  [PEG, [peg]],
  [`{"items": [${PEG}]}`, [peg]],
  [`[${PEG}${PEG}]`, [peg, peg]],
  [`[${JSON.stringify(PEG)}]`, [peg]],
  [`[${PEG}]\nThe first, ${PEG}, is low.`, [peg]],
  [`${JSON.stringify(list(item))}\n[${PEG}]`, [peg]],
  ...all(NO, [
    `${PEG}\n{"name": "pin", "qty": 1}`,
    `${PEG}\n${PEG}`,
    `${PEG},\n`,
    `${PEG}]`,
    `[${PEG},\n// more items here\n]`,
    `[${PEG}]\n[{"name": "pin"}]`,
    '{}',
  ]),
]);

replies('a recursive object', tree, [
  ['{"name": "a", "children": {"name": "b"}}', { name: 'a', children: [{ name: 'b' }] }],
  ...all(NO, [
    '{"name": oops, "children": [{"name": "b"}]}',
    '{name = "a", children = [{"name": "b"}]}',
    '"name": "a", "children": [{"name": "b"}]}',
    '{"name": "a"}, "children": []}',
    raw`"{\"name\": \"a\", \"children\": [{\"name\": \"b\"}`,
  ]),
]);

replies('labels', { enum: ['Output (a)', 'Output (b)', 'A', 'C++', 'None', 'N.A.'] }, [
  ...all('Output (a)', [
    'Output (a)',
    'output (A).',
    '"Output (a)"',
    "'Output (a)'",
    '**Output (a).**',
    '```\nOutput (a)\n```',
    '```text\nOutput (a)\n```',
    '<answer>Output (a)</answer>',
    '# Output (a)',
    '\u200bOutput (a)',
    '{"winner": "Output (a)"}',
    'I pick {"winner": "Output (a)"}',
    '["Output (a)"]',
    'Not Output (b).</think> Output (a)',
  ]),
  ['[[A]]', 'A'],
  ['c++', 'C++'],
  ['None', 'None'],
  ['n.a.', 'N.A.'],
  ...all(NO, [
    'Output (a) is worse.',
    'Output (a)\nOutput (b)',
    'Output (a)?',
    'Output (a)...',
    '~~Output (a)~~',
    'Output (a',
    'Output',
    'A-',
    'C',
    'See [A] for why not.',
    '{"not": "A"}',
    '{"loser": "A", "winner": "None"}',
    '{"winner": "A"} or rather {"winner": "Z"}',
    '```A\nNone',
  ]),
]);

replies('a bare number', { type: 'integer', maximum: 5 }, [
  ...all(4, ['4', ' 4.\n', '**4**', '"4"', raw`$\boxed{4}$`, '{"result": 4}', '<think>3?</think>4', '```json\n4\n```']),
  ...all(NO, ['4/5', '4 or 5', 'About 4', '4.5', '6', 'See [1]', '{"retry_after": 4}', '4...', '- 4', '```4\n5```']),
]);

replies('a bare boolean', { type: 'boolean' }, [
  ...all(false, ['false', 'False.', '`FALSE`', '"false"', '{"answer": false}']),
  ...all(NO, ['no', '0', 'not true', 'true or false', '{"error": true}', 'tru']),
]);

replies('one value for a list', object({ tags: list(string) }), [
  ['{"tags": "New York"}', { tags: ['New York'] }],
  [`{"tags": "['a', 'b']"}`, { tags: ['a', 'b'] }],
  ['["a", "b"]', { tags: ['a', 'b'] }],
  ...all(
    NO,
    ['a, b', 'a; b', 'a and b', 'a\nb', '', 'none', 'N/A', '["a", "b', null, 3].map((tags) => JSON.stringify({ tags })),
  ),
]);

replies('an open object with nothing required', { type: 'object', properties: { city: string } }, [
  ['{"other": 1}', { other: 1 }],
  ['You sent {"id": 7}. Answer: {"city": "Ash"}', { city: 'Ash' }],
  ...all(NO, ['You sent {"id": 7}, which I cannot read.', 'I will not return {} or anything else.']),
]);

replies('a map', { type: 'object', additionalProperties: integer }, [
  ['Counts: {"a": "1"}', { a: 1 }],
  ['{"result": {"a": 1}}', { a: 1 }],
  ...all(NO, [
    '{"apples": {"count": 3}}',
    '{"a": null}',
    '{"type": "object", "additionalProperties": {"type": "integer"}}',
  ]),
]);

replies(
  'unions and tuples',
  object({ at: { prefixItems: [integer, string] }, id: { anyOf: [integer, list(integer)] } }, []),
  [
    ['{"at": ("1", "2")}', { at: [1, '2'] }],
    ['{"id": "5"}', { id: 5 }],
    ['{"id": ["5"]}', { id: [5] }],
    ['{"id": (5,)}', { id: [5] }],
    ['{"id": null}', {}],
  ],
);

replies('spellings that collide', object({ size: { enum: ['mb', 'MB', '1-2', 'none'] } }, []), [
  ['{"size": "MB"}', { size: 'MB' }],
  ...all(NO, ['{"size": "Mb"}', '{"size": "12"}', "{'size': None}"]),
]);
