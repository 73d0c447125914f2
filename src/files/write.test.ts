import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import Database from 'better-sqlite3';
import { expect, it, onTestFinished } from 'vitest';
import { folderWith } from '../../test/support/folder-with.js';
import { liveVersion } from '../catalog/index.js';
import { openStore } from '../store/index.js';
import { readPromptFiles, writePromptFiles } from './index.js';

async function storeWith(batch) {
  const store = await openStore(':memory:');
  onTestFinished(() => store.close());
  await store.prompts.push(batch);
  return store;
}

async function pull(store, dir) {
  const { prompts, agents } = await store.catalog.changes();
  return writePromptFiles(dir, prompts.map(liveVersion), agents);
}

async function pushedChanges(store, dir) {
  const { prompts, agents } = await store.prompts.push(await readPromptFiles([dir]));
  return [...prompts.filter(({ created }) => created), ...agents.filter(({ change }) => change !== 'unchanged')];
}

it('keeps every name, inside the folder, on any file system', async () => {
  const names = [
    ...['support/reply grader', '评分', 'greet.formal', 'Case', 'case', 'Dir/a', 'dir/b', 'cafe\u0301', 'caf\u00e9'],
    ...['../escape', '/root', 'a//b', 'a/', '..', '.hidden', 'a\\..\\b', 'C:x', 'what?', 'con', 'end.', '../_tone'],
    ...['node_modules/x', 'x', 'x.prompt/y', 'agents.yaml/z', '长'.repeat(200)],
  ];
  const store = await storeWith({
    prompts: names.map((name) => ({ name, template: `I am ${name}` })),
    agents: [{ name: 'a' }],
  });
  const parent = folderWith();
  const dir = join(parent, 'out');
  const paths = await pull(store, dir);

  expect(readdirSync(parent)).toEqual(['out']);
  expect(paths).toContain(join(dir, 'support/reply grader.prompt'));
  expect(new Set(paths.map((path) => path.toLowerCase().normalize())).size).toBe(names.length + 1);
  expect((await readPromptFiles([dir])).prompts.map(({ name }) => name).sort()).toEqual(names.toSorted());
  expect(await pushedChanges(store, dir)).toEqual([]);
  expect(await pull(store, dir)).toEqual(paths);
});

it('changes nothing on push, even where a partial has moved on', async () => {
  const store = await storeWith({
    prompts: [
      { name: '_tone', template: 'kind\n' },
      { name: 'old', template: '\r\nBe {{> tone}}\r\n' },
    ],
    agents: [{ name: 'a', output: { const: 1 } }],
  });
  const prompts = [
    { name: '_tone', template: 'curt' },
    { name: 'new', template: 'Be {{> tone}}' },
  ];
  await store.prompts.push({ prompts }, { label: 'production' });
  const dir = folderWith();
  await pull(store, dir);

  expect(readFileSync(join(dir, 'new.prompt'), 'utf8')).toBe('{{role "system"}}Be {{> tone}}');
  expect(readFileSync(join(dir, 'old.prompt'), 'utf8')).toContain('cuecard.partials');
  expect(await pushedChanges(store, dir)).toEqual([]);
});

it('changes nothing on push for a row that SQL seeded', async () => {
  const file = join(folderWith(), 'cuecard.db');
  const store = await openStore(file);
  onTestFinished(() => store.close());
  new Database(file)
    .exec(`INSERT INTO prompt_templates (prompt_template_id, agent_type, domain_id, system_prompt, few_shot_json, variables_json)
      VALUES ('seed', 'evaluator', '', '\n  Grade {{b}}\r\nand {{a}}.\n', '[{"output": {"z": 1, "y": 2}, "input": " x "}]',
        '{"b": "it", "a": {"required": true, "type": "string"}}')`)
    .close();
  const dir = folderWith();
  await pull(store, dir);
  expect((await readPromptFiles([dir])).prompts).toMatchObject([{ template: '\n  Grade {{b}}\r\nand {{a}}.\n' }]);
  expect(await pushedChanges(store, dir)).toEqual([]);
});

it('finds the partial of a file pushed alone in the store', async () => {
  const store = await storeWith({ prompts: [{ name: '_tone', template: 'kind' }] });
  await store.prompts.push(await readPromptFiles([join(folderWith({ 'p.prompt': 'Be {{> tone}}' }), 'p.prompt')]));
  expect(liveVersion(await store.prompts.get('p')).partials.tone.template).toBe('kind');
});

it('updates what a folder defines where it is, and leaves the rest alone', async () => {
  const files = {
    'same.prompt': '---\nmodel: a/b # chosen for speed\n---\nHi\n',
    'elsewhere.prompt': '---\nname: moved\n---\nOld\n',
    'team.yaml': '- name: a\n- name: b\n',
  };
  const dir = folderWith(files);
  const store = await storeWith(await readPromptFiles([dir]));
  const prompts = ['moved', 'elsewhere'].map((name) => ({ name, template: 'New' }));
  await store.prompts.push({ prompts, agents: [{ name: 'a', type: 'x' }] }, { label: 'production' });
  await store.agents.remove('b');

  expect((await pull(store, dir)).map((path) => relative(dir, path))).toContain('team.yaml');
  expect(readFileSync(join(dir, 'same.prompt'), 'utf8')).toBe(files['same.prompt']);
  expect(readFileSync(join(dir, 'elsewhere.prompt'), 'utf8')).toMatch(/name: moved[\s\S]*New/);
  expect(await pushedChanges(store, dir)).toEqual([{ id: 'b', change: 'created' }]);
});

it('will not rewrite a file of agents that it cannot read whole', async () => {
  const dir = folderWith({ 'agents.yaml': '- name: mine\n  modle: x\n' });
  await expect(writePromptFiles(dir, [], [{ id: 'a', name: 'a' }])).rejects.toThrow(/agents.yaml:2:3/);
  expect(readFileSync(join(dir, 'agents.yaml'), 'utf8')).toContain('mine');
});

it('keeps the comments of a file that it rewrites', async () => {
  const dir = folderWith({
    'p.prompt':
      '# Licence\n---\n# Cheapest\nmodel: a/b # for now\nconfig:\n  # Steady\n  temperature: 0 # low\n# End\n---\nOld\n',
    'team.yaml': '# Ours\n- name: a # first\n# Second\n- name: b\n',
  });
  const store = await storeWith(await readPromptFiles([dir]));
  const prompts = [{ name: 'p', template: 'New', model: 'openai/c', settings: { temperature: 1 } }];
  await store.prompts.push({ prompts, agents: [{ name: 'a', type: 'x' }] }, { label: 'production' });
  await pull(store, dir);
  expect(readFileSync(join(dir, 'p.prompt'), 'utf8')).toMatch(
    /^# Licence\n---\n# Cheapest\nmodel: openai\/c # for now\nconfig:\n {2}# Steady\n {2}temperature: 1 # low\s+# End\n---\n.*New/s,
  );
  expect(readFileSync(join(dir, 'team.yaml'), 'utf8')).toMatch(/# Ours.*name: a # first.*# Second.*name: b/s);
  expect(await pushedChanges(store, dir)).toEqual([]);
});
