import { join } from 'node:path';

/**
 * The folder of a public data set, which is not part of the project (see CONTRIBUTING.md).
 * Without it this says so and gives undefined, for `describe.skipIf`.
 */
export function publicData(
  name: 'halueval' | 'llmbar' | 'json-schema-suite' | 'mustache-spec' | 'dotprompt-spec',
): string | undefined {
  const root = process.env.CUECARD_TEST_DATA;
  if (root) return join(root, name);
  console.warn(`Skipping the tests on ${name}: CUECARD_TEST_DATA does not name the folder of public data.`);
  return undefined;
}
