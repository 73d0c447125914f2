import { basename } from 'node:path';
import { expect, it } from 'vitest';
import { folderWith } from '../../test/support/folder-with.js';
import { formatProblem, lintPrompts } from './index.js';

async function lint(files, store) {
  const problems = await lintPrompts({ paths: files ? [folderWith(files)] : [], ...store });
  return problems.map((problem) =>
    formatProblem({ ...problem, path: problem.path && basename(problem.path), message: '' }).replace(':  [', ' ['),
  );
}

function entry(name, versions, labels = {}) {
  const row = (fields, index) => ({
    id: `${name}-${index + 1}`,
    name,
    version: index + 1,
    active: true,
    draft: false,
    template: 'x',
    ...fields,
  });
  return { name, labels, versions: versions.map(row) };
}

it('finds nothing in sound files', async () => {
  const files = {
    'a.prompt':
      '---\ninput:\n  schema: { items(array): any, tone: string }\n---\n{{#each items}}{{title}}{{/each}} {{domain}} {{> t}}',
    'b.prompt': '---\ninput: { default: { a: 1 } }\n---\n{{a}} {{b}}',
    '_t.prompt': '{{tone}}',
    'agent.yaml': 'name: g\ndefaultPromptTemplateId: a',
  };
  expect(await lint(files, { entries: [] })).toEqual([]);
});

it('places each problem in its file', async () => {
  const bound = '---\nbind: { agentType: t }\n---\nx';
  const files = {
    'agent.yaml': 'name: g\ndefaultPromptTemplateId: gone',
    'examples.prompt':
      '---\noutput: { schema: integer }\nexamples:\n  - { input: a, output: 1.5 }\n  - { input: a, output: x }\n---\n{{#if x}}',
    'partial.prompt': 'a\n {{> gone}}',
    'scope.prompt': '---\nbind: { domain: d }\n---\nx',
    'tie1.prompt': bound,
    'tie2.prompt': bound,
    'tie3.prompt': bound.replace('t }', 't, domain: d }'),
    'vars.prompt':
      '---\ninput:\n  schema:\n    target?(array, topics): any\n  default:\n    tnoe: kind\n---\n\nGrade {{subjcet}} {{subjcet}}',
  };
  expect(await lint(files, { entries: [] })).toEqual([
    'agent.yaml:2:1: error [dangling-default]',
    'examples.prompt:4:17: error [example-schema]',
    'examples.prompt:5:17: error [example-schema]',
    'examples.prompt:7:1: error [invalid]',
    'partial.prompt:2:2: error [missing-partial]',
    'scope.prompt:2:1: warning [idle-scope]',
    'tie1.prompt:2:1: error [binding-tie]',
    'tie2.prompt:2:1: error [binding-tie]',
    'vars.prompt:4:5: warning [unused-variable]',
    'vars.prompt:6:5: warning [dangling-default]',
    'vars.prompt:9:7: error [undeclared-variable]',
  ]);
});

it('looks in the store for what the files lack, and only warns without one', async () => {
  const files = { 'p.prompt': '{{> tone}}' };
  expect(await lint(files)).toEqual(['p.prompt:1:1: warning [missing-partial]']);
  expect(await lint(files, { entries: [entry('_tone', [{}])] })).toEqual([]);
});

it('checks a store', async () => {
  const pinned = { template: 'a {{> tone}}', partials: { tone: { name: '_tone', version: 1, template: 'old' } } };
  const entries = [
    entry('_tone', [{ template: 'old' }, { template: 'new' }]),
    entry('broken', [{ template: '\n{{/if}}' }, {}], { staging: 1 }),
    entry('examples', [{ bind: { agentId: 'g' }, examples: [{ input: 'a', output: 'b' }] }]),
    entry('hidden', [{}, {}, { draft: true }], { production: 1 }),
    entry('row', [{ problem: { column: 'few_shot_json', message: 'Not a list.' } }]),
    entry('seed-v1', [{ bind: { agentType: 't' } }]),
    entry('seed-v2', [{ bind: { agentType: 't' }, version: 2 }]),
    entry('stale', [pinned]),
  ];
  const agents = [
    { id: 'g', name: 'g', output: { type: 'integer' } },
    { id: 'pinned', name: 'pinned', defaultPromptTemplateId: 'hidden-2' },
  ];
  expect(await lint(undefined, { entries, agents })).toEqual([
    'broken@1:2:1: error [invalid]',
    'examples@1: error [example-schema]',
    'hidden@2: warning [hidden-version]',
    'row@1: error [invalid]',
    'stale@1:1:3: warning [outdated-partial]',
  ]);
});

it('holds fields and defaults to the input schema', async () => {
  const dir = folderWith({
    'a.prompt':
      '---\ninput:\n  schema: { user: { name: string }, any: any }\n---\n{{user.name.length}}{{any.x}}\n {{user.nmae}}',
    'b.prompt': '---\ninput:\n  schema: { tone(enum): [kind] }\n  default: { tone: rude }\n---\n{{tone}}',
  });
  expect(await lintPrompts({ paths: [dir] })).toMatchObject([
    { rule: 'undeclared-variable', line: 6, column: 2, message: expect.stringContaining('"user.nmae"') },
    { rule: 'invalid', line: 4, column: 14, message: expect.stringContaining('must be one of "kind"') },
  ]);
});
