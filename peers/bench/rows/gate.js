// The gate against the least that can be done with a clean reply, and against jsonrepair and BAML's parser.
const line = {
  type: 'object',
  properties: {
    id: { type: 'integer' },
    name: { type: 'string' },
    price: { type: 'number' },
    inStock: { type: 'boolean' },
    priority: { enum: ['low', 'medium', 'high'] },
    tags: { type: 'array', items: { type: 'string' } },
    note: { type: 'string' },
  },
  required: ['id', 'name', 'price', 'inStock', 'priority', 'tags', 'note'],
  additionalProperties: false,
};

export const schema = {
  type: 'object',
  properties: { summary: { type: 'string' }, lines: { type: 'array', items: line } },
  required: ['summary', 'lines'],
  additionalProperties: false,
};

/** A stock report of about `bytes`, as indented JSON. */
export function report(bytes, seed) {
  const lines = Array.from({ length: Math.round(bytes / 275) }, (_, index) => ({
    id: seed * 1000 + index,
    name: `Oak dowel ${seed}-${index}`,
    price: (1999 + seed * 7 + index) / 100,
    inStock: index % 3 > 0,
    priority: line.properties.priority.enum[index % 3],
    tags: ['timber', `bay ${index % 12}`],
    note: `Counted twice; the second count found ${index + seed} more behind the shelf.`,
  }));
  return JSON.stringify({ summary: `Stock check ${seed}: all bays counted.`, lines }, null, 2);
}

/** Text as it comes off a socket: one flat string. */
const received = (text) => Buffer.from(text).toString();
const fenced = (json) => `\`\`\`json\n${json}\n\`\`\``;
/** The same JSON with each object's keys in an order of its own. */
function shuffled(json, seed) {
  let state = seed + 1;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state;
  };
  const reorder = (_key, value) => {
    if (value?.constructor !== Object) return value;
    const ranked = Object.entries(value).map((entry) => ({ entry, rank: random() }));
    return Object.fromEntries(ranked.sort((a, b) => a.rank - b.rank).map(({ entry }) => entry));
  };
  return JSON.stringify(JSON.parse(json), reorder, 2);
}
/** Every line gets an unquoted key, a single-quoted string, a Python literal and a trailing comma. */
const damaged = (json) =>
  json
    .replaceAll('"id":', 'id:')
    .replaceAll('"timber"', "'timber'")
    .replace(/\btrue\b|\bfalse\b/g, (word) => (word === 'true' ? 'True' : 'False'))
    .replaceAll('\n    }', ',\n    }');

async function cuecard() {
  const gate = (await import('cuecard/gate')).createGate(schema);
  return (text) => gate.check(text).value;
}

async function parseAndValidate(extract) {
  const { Ajv } = await import('ajv');
  const validate = new Ajv().compile(schema);
  return (text) => {
    const value = JSON.parse(extract(text));
    return validate(value) ? value : undefined;
  };
}

const BAML_SOURCE = `
class Line {
  id int
  name string
  price float
  inStock bool
  priority "low" | "medium" | "high"
  tags string[]
  note string
}
class Report {
  summary string
  lines Line[]
}
function Count() -> Report {
  client "openai/never-called"
  prompt #"Count the stock."#
}`;

/** Its parser alone, as its generated client's `b.parse` calls it. */
async function baml() {
  const { BamlRuntime } = await import('@boundaryml/baml');
  const env = { OPENAI_API_KEY: 'never-used' };
  const runtime = BamlRuntime.fromFiles('baml_src', { 'report.baml': BAML_SOURCE }, env);
  const context = runtime.createContextManager();
  return { run: (text) => runtime.parseLlmResponse('Count', text, false, context, null, null, env), slow: true };
}

const jsonrepair = async () => parseAndValidate((await import('jsonrepair')).jsonrepair);

export const rows = [
  { size: '1 KB', bytes: 1_000 },
  { size: '100 KB', bytes: 100_000 },
].flatMap(({ size, bytes }) => [
  {
    name: `Gate, clean, ${size}`,
    input: (index) => received(report(bytes, index)),
    contenders: { cuecard, baml, limit: () => parseAndValidate((text) => text) },
    targets: { limit: 1 / 2 },
  },
  {
    name: `Gate, fenced, ${size}`,
    input: (index) => received(fenced(report(bytes, index))),
    // The limit is told where the JSON is.
    contenders: { cuecard, limit: () => parseAndValidate((text) => text.slice(8, -4)) },
    targets: { limit: 1 / 2 },
  },
  {
    name: `Gate, damaged, ${size}`,
    input: (index) => received(damaged(shuffled(report(bytes, index), index))),
    contenders: { cuecard, jsonrepair, baml },
    targets: { jsonrepair: 3 },
    headline: bytes === 1_000,
  },
]);
