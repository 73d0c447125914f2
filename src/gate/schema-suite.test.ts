// The JSON Schema Test Suite (json-schema-org, MIT), through the gate.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { describe, expect, test } from 'vitest';
import { publicData } from '../../test/support/public-data.js';
import { createGate } from './index.js';

const folder = publicData('json-schema-suite');

/** The gate asserts formats, applies the keywords beside a `$ref`, and knows no custom vocabulary. */
const STRICTER = /only an annotation|ref overrides any sibling|custom metaschema/;
const CAUSES = /nothing is fetched|\$dynamicRef|\$id beside \$ref|unevaluated(?:Items|Properties)|`false`|enum must/;

function runSuite(draft) {
  const found = { cases: 0, passedInvalid: [], changedValid: [], rejectedValid: [], refusals: [] };
  for (const file of readdirSync(join(folder, draft))) {
    for (const { description, schema, tests } of JSON.parse(readFileSync(join(folder, draft, file), 'utf8'))) {
      let gate: ReturnType<typeof createGate>;
      try {
        gate = createGate(schema);
      } catch (error) {
        found.refusals.push({ name: `${file}: ${description}`, code: error.code, message: error.message });
        continue;
      }
      for (const { data, valid, description: which } of tests) {
        const name = `${file}: ${description}: ${which}`;
        const result = gate.check(JSON.stringify(data));
        const unchanged = result.ok && isDeepStrictEqual(result.value, data);
        found.cases++;
        if (!valid && unchanged) found.passedInvalid.push(name);
        if (valid && !unchanged) (result.ok ? found.changedValid : found.rejectedValid).push(name);
      }
    }
  }
  return found;
}

describe.skipIf(!folder)('the JSON Schema Test Suite', () => {
  test.each([
    ['draft2020-12', 1_130],
    ['draft7', 880],
  ])('%s', (draft, leastCases) => {
    const { cases, passedInvalid, changedValid, rejectedValid, refusals } = runSuite(draft);
    expect(passedInvalid).toEqual([]);
    expect(changedValid).toEqual([]);
    expect(rejectedValid.filter((name) => !STRICTER.test(name))).toEqual([]);
    expect(refusals.filter(({ code, message }) => code !== 'invalid_schema' || !CAUSES.test(message))).toEqual([]);
    expect(cases).toBeGreaterThan(leastCases);
  });
});
