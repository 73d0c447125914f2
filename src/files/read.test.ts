import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, it } from 'vitest';
import { folderWith } from '../../test/support/folder-with.js';
import { readPromptFiles } from './index.js';

it('names prompts by their paths, and leaves out what is hidden or of another kind', async () => {
  const dir = folderWith({
    'a/system.prompt': 'A',
    'b/system.PROMPT': 'B',
    'b/_tone.prompt': 'kind',
    'greet.formal.prompt': 'Good day',
    'cafe\u0301.prompt': 'x',
    'x.prompt': '---\nname: other\n---\nx',
    'README.md': '',
    '.github/ci.yml': 'on: push',
    'node_modules/p/q.prompt': '',
  });
  symlinkSync(dir, join(dir, 'a/loop'));
  const { prompts } = await readPromptFiles([join(dir, 'a/system.prompt'), dir]);
  expect(prompts.map(({ name }) => name)).toEqual([
    'a/system',
    'b/_tone',
    'b/system',
    'caf\u00e9',
    'greet.formal',
    'other',
  ]);
});

it('reads agents in every shape that a YAML file may give them', async () => {
  const dir = folderWith({
    'a.yaml':
      '\ufeffname: one\r\noutput: { score: number }\r\n---\r\nname: two\r\noutput: { schema: { score: number } }\r\n',
    'b.yml': '- agent_definition_id: three\n  agent_name: Three\n  agent_type: evaluator',
    'c.yaml': 'agents:\n  - id: four',
    'empty.yaml': '# none yet\n',
  });
  const { agents } = await readPromptFiles([dir]);
  expect(agents.map(({ id }) => id)).toEqual(['one', 'two', 'three', 'four']);
  expect(agents[0].output.required).toEqual(['score']);
  expect(agents[1].output).toEqual(agents[0].output);
  expect(agents[2]).toEqual({ id: 'three', name: 'Three', type: 'evaluator' });
});

it('reports every problem at once', async () => {
  const dir = folderWith({
    'a.prompt': 'ok',
    'agents.yaml': '- name: x\n- name: y\n  modle: m\n- name: x',
    'b.prompt': '---\nname: a\n---\nok',
    'c.prompt': 'Hi\n{{#if x}}',
    'd.prompt': Buffer.from('caf\xe9', 'latin1'),
    'e.prompt': Buffer.from('\ufeffHi', 'utf16le'),
    'notes.txt': '',
  });
  const { problems } = await readPromptFiles([dir, join(dir, 'gone'), join(dir, 'notes.txt')]).catch((error) => error);
  expect(problems.map(({ path, line, message }) => [relative(dir, path), line, message])).toEqual([
    ['gone', undefined, 'There is no such file or folder.'],
    ['agents.yaml', 3, expect.stringContaining('Did you mean "model"')],
    ['agents.yaml', 4, expect.stringContaining('"x" is also defined')],
    ['b.prompt', 2, expect.stringContaining('"a" is also defined')],
    ['c.prompt', 2, expect.stringContaining('never closed')],
    ['d.prompt', undefined, expect.stringContaining('not UTF-8')],
    ['e.prompt', undefined, expect.stringContaining('not UTF-8')],
    ['notes.txt', undefined, expect.stringContaining('cuecard import')],
  ]);
});

it('refuses a folder with nothing in it, which a push that prunes would take at its word', async () => {
  await expect(readPromptFiles([folderWith()])).rejects.toThrow(/holds no .prompt/);
});

it("passes over a folder's other YAML, but not a file that was meant to hold agents", async () => {
  const others = {
    'ci.yml': 'name: CI\non: push\njobs: {}',
    'rows.yaml': '- { input: a, expected: b }',
    'list.yaml': '[a]',
  };
  const dir = folderWith({ ...others, 'a.prompt': 'A' });
  expect(await readPromptFiles([dir])).toMatchObject({ prompts: [{ name: 'a' }], agents: [] });
  await expect(readPromptFiles([join(dir, 'ci.yml')])).rejects.toThrow(/Not a valid agent/);
  await expect(readPromptFiles([folderWith({ 'agents/a.yaml': 'nmae: a' })])).rejects.toThrow(/Did you mean "name"/);
  await expect(readPromptFiles([folderWith({ 'team.yaml': 'name: a\nmodle: m' })])).rejects.toThrow(/Did you mean/);
  await expect(readPromptFiles([folderWith(others)])).rejects.toThrow(/no prompt or agent/);
});
