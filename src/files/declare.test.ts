import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { folderWith } from '../../test/support/folder-with.js';
import { parsePromptFile, toPromptContent } from '../prompt/index.js';
import { declarePrompts } from './index.js';

const GRADER = `---
input:
  schema: { tags(array): string, tone?(enum): [kind, curt], n: integer }
  default: { n: 1 }
output:
  schema: { verdict(enum): [pass, fail], note?: string }
---
{{tags}} {{tone}} {{n}} {{domain}} {{#if vip}}!{{/if}}`;

const ODD = `a"}; */ \\ '\u2028b`;
const node = {
  type: 'object',
  properties: { kids: { type: 'array', items: { $ref: '#/$defs/node' } } },
  required: ['kids'],
};

it('writes declarations that the compiler holds callers to', async () => {
  const declarations = declarePrompts([
    await parsePromptFile(GRADER, { name: 'grader' }),
    { name: '_tone', template: 'kind' },
    { name: 'text', template: 'Hi' },
    { name: 'tree', ...toPromptContent({ template: '', output: { $ref: '#/$defs/node', $defs: { node } } }) },
    {
      name: ODD,
      ...toPromptContent({
        template: '',
        description: `${ODD}\n*/ broken: {`,
        variables: { [ODD]: { type: 'string', description: '**/ @deprecated' } },
        output: { enum: [ODD] },
      }),
    },
  ]);
  const dir = folderWith({
    'tsconfig.json': JSON.stringify({ compilerOptions: { strict: true, noEmit: true, types: [], lib: ['es5'] } }),
    'node_modules/cuecard/index.d.ts': 'export interface StoredPrompts {}',
    'prompts.d.ts': declarations,
    'use.ts': `
      import type { StoredPrompts as P } from 'cuecard';
      const least: P['grader']['variables'] = { tags: ['a'] };
      const most: P['grader']['variables'] = { tags: [], tone: 'kind', n: 2, vip: true, domain: 'd' };
      const graded: P['grader']['output'] = { verdict: 'pass', note: null };
      const text: P['text']['output'] = 'any';
      const tree: P['tree']['output'] = { kids: [{ kids: [{ kids: [] }] }] };
      const odd: P[${JSON.stringify(ODD)}]['output'] = ${JSON.stringify(ODD)};
      // @ts-expect-error
      const missing: P['grader']['variables'] = {};
      // @ts-expect-error
      const mistyped: P['grader']['variables'] = { tags: [1] };
      // @ts-expect-error
      const unknownLabel: P['grader']['output'] = { verdict: 'meh' };
      // @ts-expect-error
      const deep: P['tree']['output'] = { kids: [{ kids: [{ kids: [1] }] }] };
      // @ts-expect-error
      type Partial = P['_tone'];`,
  });
  const { stdout, status } = spawnSync('node_modules/.bin/tsc', ['-p', dir], { encoding: 'utf8' });
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
});

it('stays small when a schema uses one part many times over', () => {
  const level = (n) => ({ type: 'object', properties: { a: { $ref: `#/$defs/l${n}` }, b: { $ref: `#/$defs/l${n}` } } });
  const $defs = Object.fromEntries(
    Array.from({ length: 30 }, (_, n) => [`l${n}`, n < 29 ? level(n + 1) : { type: 'string' }]),
  );
  expect(declarePrompts([{ name: 'p', template: '', output: { ...level(0), $defs } }]).length).toBeLessThan(20_000);
});
