// One input past each limit that the docs state. A row is its name, what the refusal must say, and what makes it.
// Those marked as slow take a second or more to refuse, and are left to the full size.
import { seeded } from '../../support/random.js';

const MB = 2 ** 20;

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const nested = (depth, wrap, core) => times(depth, () => 0).reduce(wrap, core);
const fields = (count, make) => Object.fromEntries(times(count, (at) => [`field${at}`, make(at)]));
const object = (properties) => ({ type: 'object', properties });
const matching = (pattern) => object({ text: { type: 'string', pattern } });
const coinFlips = (length, random = seeded('flips')) => times(length, () => (random() < 0.5 ? 'a' : 'b')).join('');

/** Each level offers two ways to the next, so a value that fails has 2^40 ways to do it. */
const DOUBLING = {
  $ref: '#/$defs/field0',
  $defs: {
    ...fields(40, (at) => ({ anyOf: times(2, () => ({ $ref: `#/$defs/field${at + 1}` })) })),
    field40: { type: 'object', required: ['absent'] },
  },
};

const TANGLE = `${'[ab]*a[ab]{999}'.repeat(40)}[cd]`;

/** A schema and a reply that would take minutes to check, though neither is large. */
const STALLS = [
  ['a pattern that backtracks', /match pattern/, () => [matching('^(a+)+$'), { text: `${'a'.repeat(10_000)}!` }]],
  [
    'a pattern with too many states for any matcher',
    /too much work/,
    () => [matching(TANGLE), { text: coinFlips(MB / 4) }],
  ],
  ['references that double the work', /too much work/, () => [DOUBLING, {}]],
  ...[
    [
      'a thousand patterns on one long text',
      /too much work/,
      () => [
        object({ text: { anyOf: times(1000, (at) => ({ pattern: `[c-e]{2}\\d{${at % 20}}[f-h${at}]` })) } }),
        { text: coinFlips(MB) },
      ],
    ],
    [
      'a thousand formats on one long text',
      /too much work/,
      () => [
        object({ text: { allOf: times(4, () => ({ allOf: times(1000, () => ({ format: 'uri-reference' })) })) } }),
        { text: coinFlips(2 * MB) },
      ],
    ],
    [
      'a thousand lengths of one long text',
      /too much work/,
      () => [
        object({ text: { allOf: times(4, () => ({ allOf: times(1000, (at) => ({ minLength: at })) })) } }),
        { text: coinFlips(4 * MB) },
      ],
    ],
    [
      'a thousand passes over one long list',
      /too much work/,
      () => [
        object({ list: { allOf: times(1000, () => ({ uniqueItems: true })) } }),
        { list: times(200_000, (at) => at) },
      ],
    ],
    [
      'a long enum for each item of a long list',
      /too much work/,
      () => [object({ list: { items: { enum: times(100_000, (at) => at) } } }), { list: times(200_000, () => 99_999) }],
    ],
    [
      'a thousand patterns that each fill a cache',
      /too much work/,
      () => [
        object({ text: { anyOf: times(1000, (at) => ({ pattern: `a[ab]{15}[c-e${at}]` })) } }),
        { text: coinFlips(50_000) },
      ],
    ],
  ].map((row) => [...row, 'slow']),
];

const SCHEMAS = [
  ['a long schema', /1048576/, () => ({ type: 'object', description: 'x'.repeat(MB) })],
  ['many schemas in one', /5000/, () => object(fields(6, () => object(fields(900, () => ({ type: 'string' })))))],
  ['a deep schema', /64/, () => nested(65, (items) => ({ type: 'array', items }), {})],
  ['a wide object', /1000/, () => object(fields(1001, () => ({})))],
  ['a wide union', /1000/, () => ({ anyOf: times(1001, (at) => ({ const: at })) })],
  ['a long pattern', /4096/, () => matching('a'.repeat(4097))],
  ['patterns that unroll', /too large/, () => matching('a{1000}'.repeat(60))],
  ['a pattern with a backreference', /linear time/, () => matching('(a*)*\\1b')],
];

/** Prompts to save. */
const DRAFTS = [
  ['a long template', /1,?048,?576/, () => ({ template: 'x'.repeat(MB + 1) })],
  ['a long tag', /10,000/, () => ({ template: `{{${'x'.repeat(10_001)}}}` })],
  ['deep blocks', /128/, () => ({ template: '{{#a}}'.repeat(50_000) + '{{/a}}'.repeat(50_000) })],
  ['a long prompt', /16000000/, () => ({ examples: times(17, () => ({ input: 'x'.repeat(MB), output: 'y' })) })],
  ['a deep prompt', /100 deep/, () => ({ metadata: nested(101, (inner) => ({ inner }), {}) })],
  ['a long name', /255/, () => ({ name: 'x'.repeat(256) })],
  ...SCHEMAS.map(([name, says, make]) => [name, says, () => ({ output: make() })]),
  ...STALLS.map(([name, says, make, slow]) => [name, says, () => withExample(...make()), slow]),
  [
    'many examples that are each slow to check',
    /too much work/,
    () => ({
      output: matching(TANGLE),
      // Each text differs, since the matcher is quick on one that it has seen.
      examples: times(1000, (at) => ({ input: 'Hi', output: { text: coinFlips(2000, seeded(`flips ${at}`)) } })),
    }),
    'slow',
  ],
].map(([name, says, make, slow]) => [name, says, () => ({ name: 'excess', template: 'Hi.', ...make() }), slow]);

function withExample(output, value) {
  return { output, examples: [{ input: 'Hi', output: value }] };
}

const looping = (body, list) => ({
  draft: { name: 'loops', template: `{{#list}}{{#list}}${body}{{/list}}{{/list}}` },
  context: { list },
});
const replying = (output, input) => ({ output, input });
const replyingWith = (output, value) => replying(output, JSON.stringify(value));

/** Calls, to a model that replies with its input. */
const CALLS = [
  [
    'a long rendering',
    /33,554,432/,
    () =>
      looping(
        '{{.}}',
        times(1000, () => 'x'.repeat(1000)),
      ),
  ],
  [
    'loops that spin',
    /5,000,000/,
    () =>
      looping(
        '{{#list}}{{/list}}',
        times(10_000, () => 1),
      ),
  ],
  ['a long reply', /16777216/, () => replying(object({}), ' '.repeat(16 * MB).concat('{}'))],
  ['a deep reply', /512/, () => replying({ type: 'array' }, '['.repeat(100_000) + ']'.repeat(100_000))],
  ['a reply full of brackets', /20000/, () => replying(object({}), 'See {this}, '.repeat(20_001))],
  ...SCHEMAS.map(([name, says, make]) => [name, says, () => replying(make(), '{}')]),
  ...STALLS.map(([name, says, make, slow]) => [name, says, () => replyingWith(...make()), slow]),
];

const evalOf = (rows, options) => ({
  versions: ['greeter'],
  rows: times(rows, () => ({ input: 'a', expected: 'a' })),
  ...options,
});

const EVALS = [
  ['many calls', /500000/, () => evalOf(5001, { repeats: 100 })],
  ['a deep row', /1000 deep/, () => evalOf(0, { rows: [{ input: nested(1001, (inner) => [inner], 0) }] })],
  ['many versions', /20/, () => evalOf(1, { versions: times(21, () => 'greeter') })],
  ['many repeats', /100/, () => evalOf(1, { repeats: 101 })],
  ['many calls in flight', /256/, () => evalOf(1, { concurrency: 257 })],
];

const prompt = (frontMatter) => ({ name: 'excess.prompt', text: `---\n${frontMatter}\n---\nHi.` });
const laughs = times(40, (at) => `  a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`).join('\n');

/** Files to import. */
const FILES = [
  ['a long file', /32000000|33554432/, () => ({ name: 'excess.prompt', text: 'x'.repeat(32 * MB + 1) })],
  ['deep YAML', /500 deep/, () => prompt(`metadata: ${'['.repeat(MB)}`)],
  ['YAML with a fault in each character', /Invalid YAML/, () => prompt(']'.repeat(400_000))],
  ['YAML with a fault in each item', /Invalid YAML/, () => prompt(`metadata: [${','.repeat(400_000)}]`)],
  ['YAML with millions of bad escapes', /Invalid YAML/, () => prompt(`description: "${'\\q'.repeat(8 * MB)}"`)],
  ['YAML that doubles by alias', /alias/, () => prompt(`metadata:\n  a0: &a0 x\n${laughs}`)],
  ['long YAML', /500000/, () => prompt(`metadata: [${'1,'.repeat(8 * MB)}]`), 'slow'],
  ['JSON of empty objects', /5000000/, () => ({ name: 'excess.json', text: `[${'{},'.repeat(8 * MB)}{}]` })],
  ['deep JSON', /1000 deep/, () => ({ name: 'excess.json', text: '['.repeat(MB) + ']'.repeat(MB) })],
];

export const EXCESSES = { DRAFTS, CALLS, EVALS, FILES };
