// node peers/score-gate.js [gate | real-replies]
// Scores a file of test/fixtures with Cuecard and its peers, and prints the manual's table. Build first.
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { JsonOutputParser } from '@langchain/core/output_parsers';
import { Ajv } from 'ajv';
import { createGate } from 'cuecard/gate';
import { jsonrepair } from 'jsonrepair';

const [fixture = 'gate'] = process.argv.slice(2);
const cases = readFileSync(new URL(`../test/fixtures/${fixture}.jsonl`, import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

/** The peers only parse, so Ajv checks their output: a value that breaks the schema is not held against them. */
const validated = (parse) => async (text, schema) => {
  const validate = new Ajv({ strict: false, ownProperties: true, validateFormats: false }).compile(schema);
  try {
    const value = await parse(text);
    return { ok: validate(value), value };
  } catch {
    return { ok: false };
  }
};

const version = (name) =>
  JSON.parse(readFileSync(new URL(`node_modules/${name}/package.json`, import.meta.url), 'utf8')).version;

const readers = {
  Cuecard: (text, schema) => createGate(schema).check(text),
  [`jsonrepair ${version('jsonrepair')}, then Ajv`]: validated((text) => JSON.parse(jsonrepair(text))),
  [`LangChain ${version('@langchain/core')} \`JsonOutputParser\`, then Ajv`]: validated((text) =>
    new JsonOutputParser().parse(text),
  ),
  '`JSON.parse`, then Ajv': validated(JSON.parse),
};

const recoverable = cases.filter(({ reject }) => !reject).length;
console.log(`| Reader | Right values, of ${recoverable} | Wrong values accepted, of ${cases.length} |\n|---|---|---|`);
for (const [name, read] of Object.entries(readers)) {
  let right = 0;
  let wrong = 0;
  for (const { text, schema, value, reject } of cases) {
    const result = await read(text, schema);
    if (result.ok && !reject && isDeepStrictEqual(result.value, value)) right++;
    else if (result.ok) wrong++;
  }
  console.log(`| ${name} | ${right} | ${wrong} |`);
}
