// Answers of each shape. The replies are model-written and model-labelled.
import { all, integer, item, list, NO, object, PEG, peg, replies, string } from '../../test/support/gate-replies.js';

const raw = String.raw;

const tree = object({ name: string, children: list({ $ref: '#' }) }, ['name']);

replies('lists of numbers', list(integer), [
  ...all(
    [10, 20],
    [
      'Readings: [10, 20]',
      'As in [1] and [2], the readings are: [10, 20]',
      '{"result": [10, 20]}',
      'As in [2, 3]:\n[10, 20]',
      '[10, 20]\n\nSee [1].',
      '[10, 20]\n\nSources: [1]',
      '```\n[10,\n20,]\n```',
      '[10\n20]',
      '["10", "20"]',
      '"[10, 20]"',
    ],
  ),
  ['Sure! [3, 5, 8]', [3, 5, 8]],
  ['None found: []', []],
  ['[7]', [7]],
  ...all(NO, [
    'The readings are [10, 20].',
    'As in [1] and [2], the readings are [10, 20].',
    '{"readings": [10, 20]}',
    'According to [1], there are no readings.',
    'I cannot tell. Sources: [1]',
    'I found [2, 3]; left out: [4, 6]',
    'I cannot tell.\n\n[1] Smith, 2020',
    'Each reading must be in [0, 100].',
    'xs = [1, 2, 3]\nprint(sum(xs))',
    'print(sum([1, 2, 3]))',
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
  ...all(NO, [
    '["a, "b"]',
    '["a "b", "c "d"]',
    '["a""b"]',
    '["say "hi" + " " + name"]',
    '[a, b]',
    '"a, b"',
    '- [ ] nothing to list',
    '["a"] ["b"]',
  ]),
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
    '["Output (a)"]',
    'Not Output (b).</think> Output (a)',
  ]),
  ['[[A]]', 'A'],
  ['c++', 'C++'],
  ['None', 'None'],
  ['n.a.', 'N.A.'],
  ...all(NO, [
    '{"winner": "Output (a)"}',
    'I pick {"winner": "Output (a)"}',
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
  ...all(4, ['4', ' 4.\n', '**4**', '"4"', raw`$\boxed{4}$`, '<think>3?</think>4', '```json\n4\n```']),
  ...all(NO, [
    '4/5',
    '4 or 5',
    'About 4',
    '4.5',
    '6',
    'See [1]',
    '{"retry_after": 4}',
    '{"result": 4}',
    '4...',
    '- 4',
    '```4\n5```',
  ]),
]);

replies('a bare boolean', { type: 'boolean' }, [
  ...all(false, ['false', 'False.', '`FALSE`', '"false"']),
  ...all(NO, ['no', '0', 'not true', 'true or false', '{"error": true}', '{"answer": false}', 'tru']),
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
