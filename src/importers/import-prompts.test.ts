import { createReadStream, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { folderWith } from '../../test/support/folder-with.js';
import { eachStore } from '../../test/support/stores.js';
import { importPrompts } from './index.js';

const files = (contents) =>
  Object.entries(contents).map(([name, text]) => ({
    name,
    text: typeof text === 'string' ? text : JSON.stringify(text),
  }));
const refs = ({ prompts }) => prompts.map(({ name, version }) => `${name}@${version}`);
const created = ({ prompts }) => refs({ prompts: prompts.filter((prompt) => prompt.created) });
const langfuse = (name, version, prompt, labels = []) => ({ name, version, type: 'text', prompt, labels, config: {} });
const render = async (cuecard, id, context) =>
  (await cuecard.render({ prompt: { id } }, undefined, { context })).messages;

eachStore(({ open }) => {
  const mixed = {
    'a/system.md': 'A {{x}}',
    'b/system.md': 'B',
    'reply.prompt': 'Be {{> tone}}.',
    '_tone.prompt': 'kind',
    'langfuse.json': [langfuse('lf', 3, 'Three', ['production']), langfuse('lf', 5, 'Five', ['latest'])],
  };

  it('changes nothing when repeated, even after the store has moved on', async () => {
    const store = await open();
    const first = await importPrompts(store, files(mixed));
    expect(created(first)).toEqual(['_tone@1', 'a/system@1', 'b/system@1', 'lf@3', 'lf@5', 'reply@1']);
    for (const name of ['a/system', '_tone', 'lf']) {
      await store.prompts.promote(name, (await store.prompts.save({ name, template: 'Edited' })).version);
    }
    const log = await store.prompts.log();
    const again = await importPrompts(store, files(mixed));
    expect([refs(again), created(again), again.release]).toEqual([refs(first), [], null]);
    expect(created(await importPrompts(store, files({ 'reply.prompt': mixed['reply.prompt'] })))).toEqual([]);
    expect(await store.prompts.log()).toEqual(log);
  });

  it('makes a changed file, and what includes it, a version that is not live', async () => {
    const store = await open();
    await importPrompts(store, files(mixed));
    const report = await importPrompts(store, files({ ...mixed, '_tone.prompt': 'blunt' }));
    expect(created(report)).toEqual(['_tone@2', 'reply@2']);
    expect(report.prompts.at(-1).notes).toEqual([expect.stringMatching(/already.*not live/)]);
    const { labels, versions } = await store.prompts.get('reply');
    expect([labels, versions[1].partials.tone]).toEqual([
      { production: 1 },
      { name: '_tone', version: 2, template: 'blunt' },
    ]);
  });

  it('is all or nothing, unless told to keep going', async () => {
    const store = await open();
    await importPrompts(
      store,
      files({ 'lf.json': [langfuse('taken', 1, 'Old'), langfuse('live', 1, 'Hi', ['production'])] }),
    );
    const log = await store.prompts.log();
    const given = files({
      'good.md': 'Good',
      '_bad.prompt': '{{shout name}}',
      'user.prompt': '{{> bad}}',
      'other.json': { name: 'a-package' },
      'lf.json': [langfuse('taken', 1, 'New'), langfuse('live', 2, '{{needed}}', ['production'])],
    });
    const error = await failureOf(importPrompts(store, given));
    expect(error).toMatchObject({ code: 'import_failed', failures: { length: 4 } });
    expect(error.message).toMatch(/_bad.prompt:1:1.*Unknown helper "shout"/);
    expect(created(await importPrompts(store, given, { keepGoing: true, dryRun: true }))).toEqual(['good@1']);
    expect(await store.prompts.log()).toEqual(log);

    const report = await importPrompts(store, given, { keepGoing: true });
    expect(created(report)).toEqual(['good@1']);
    expect(report.failures.at(-1)).toMatchObject({
      name: 'live',
      message: expect.stringContaining('could break callers'),
    });
  });
});

describe('files', () => {
  it('reads text in any script, with a byte-order mark and CRLF, and keeps other braces as text', async () => {
    const cuecard = await openForTest();
    const text = '# 役割\n{{ 名前 }} {{history}} {{a.b}} {"k": {{{this}}}} {{#if x}} {{}} {{two words}} \\{';
    const report = await cuecard.import([folderWith({ 'عربي/役割.md': `\uFEFF${text.replaceAll('\n', '\r\n')}\r\n` })]);
    expect(report.prompts).toMatchObject([{ name: 'عربي/役割', variables: ['名前', 'history', 'a', 'this'] }]);
    expect(await render(cuecard, 'عربي/役割', { 名前: 'N', history: 'H', a: { b: 1 }, this: 'T' })).toEqual([
      { role: 'system', content: '# 役割\nN H 1 {"k": {T}} {{#if x}} {{}} {{two words}} \\{' },
    ]);
  });

  it('tells apart files of one name from different arguments, and lists what it passes over', async () => {
    const dir = folderWith({
      'a/system.md': 'A',
      'b/system.md': 'B',
      'b/x.txt': 'X',
      'b/README.md': 'Hi',
      'b/x.png': '',
    });
    const report = await (await openForTest()).import([join(dir, 'a/system.md'), join(dir, 'b')]);
    expect(refs(report)).toEqual(['a/system@1', 'b/system@1', 'x@1']);
    expect(report.skipped.map(({ path }) => path)).toEqual([join(dir, 'b/README.md'), join(dir, 'b/x.png')]);
  });

  it('takes a folder as teams keep one, and says why each stray file is skipped', async () => {
    const strays = {
      'README.zh-CN.md': ['Hi', /about the project/],
      'agents.yaml': ['name: grader', /agents go in with/],
      'blank.prompt': ['\n', /empty/],
      'cases.csv': ['city,size\nRome,3', /needs the columns/],
      'compose.yml': ['a: 1\n---\nb: 2', /not a prompt/],
      'none.json': ['[]', /not a prompt/],
      'package.json': ['{"name": "app"}', /not a prompt/],
      'sum/user.md': ['', /empty/],
      'tsconfig.json': ['{ // comment\n}', /about the project/],
    };
    const dir = folderWith({
      ...Object.fromEntries(Object.entries(strays).map(([name, [text]]) => [name, text])),
      'changelog.md': 'Write one.',
      'rule.mdc': 'Be brief.',
      'sum/system.md': 'Sum up.',
    });
    const cuecard = await openForTest();
    const report = await cuecard.import([dir]);
    expect(refs(report)).toEqual(['changelog@1', 'rule@1', 'sum/system@1']);
    expect(report.skipped).toEqual(
      Object.entries(strays).map(([name, [, why]]) => ({ path: join(dir, name), reason: expect.stringMatching(why) })),
    );
    expect(created(await cuecard.import([dir, join(dir, 'README.zh-CN.md')]))).toEqual(['README.zh-CN@1']);
    await expect(cuecard.import([dir, join(dir, 'package.json')])).rejects.toThrow(/not a prompt/);
  });

  it.each([
    [{ 'a.md': 'A', 'cut.json': '[{"name": "a", "prom' }, /cut.json.*not valid JSON/],
    [{ 'a.md': 'A', 'b.json': '[{"name": "b", "prompt": "B"}, {"name": "c"}]' }, /Item 2 is not a prompt/],
    [{ 'package.json': '{}', 'x.png': '' }, /package.json: This is not a prompt.*x.png: .*another type/s],
  ])('does not skip what may be a damaged prompt, or a whole folder: %j', async (contents, cause) => {
    await expect((await openForTest()).import([folderWith(contents)])).rejects.toThrow(cause);
  });

  it('keeps every prompt that would have shared a name', async () => {
    const cuecard = await openForTest();
    const given = files({
      'a.md': 'One',
      'a.txt': 'Two',
      'x/p.prompt': '---\nname: copied\n---\nX',
      'y/p.prompt': '---\nname: copied\n---\nY',
      't.csv': 'act,prompt\nCoach,One\nCoach,Two\nCoach,One\nLater,',
    });
    const report = await cuecard.import(given);
    expect(refs(report)).toEqual(['Coach@1', 'Coach (2)@1', 'a.md@1', 'a.txt@1', 'x/p@1', 'y/p@1']);
    expect(report.prompts.map(({ notes }) => notes.length)).toEqual([0, 1, 1, 1, 1, 1]);
    expect(report.skipped).toEqual([{ path: 't.csv:5', reason: 'The row has no prompt.' }]);
    expect(await render(cuecard, 'Coach (2)')).toEqual([{ role: 'system', content: 'Two' }]);
    expect(created(await cuecard.import(given))).toEqual([]);
  });

  it('leaves LaTeX, GitHub Actions and front matter as text, and tells of the latter', async () => {
    const cuecard = await openForTest();
    const text = `---\nmodel: sonnet\n---\nx^{{2}} {{1.5}} {{10-20}} \${{ secrets.TOKEN }} $`;
    const { prompts } = await cuecard.import(files({ 'a.md': `${text}{{2nd}}`, 'b.md': '---\n\nNote: a rule\n---\n' }));
    expect(prompts).toMatchObject([
      { variables: ['2nd'], notes: [expect.stringMatching(/front matter/)] },
      { notes: [] },
    ]);
    expect(await render(cuecard, 'a', { '2nd': 'B' })).toEqual([{ role: 'system', content: `${text}B` }]);
  });

  it('tells a format from the content', async () => {
    const given = files({ 'export.txt': langfuse('lf', 2, 'x'), 'json.md': '{"answer": "{{a}}"}' });
    const { prompts } = await (await openForTest()).import(given);
    expect(prompts.map(({ name, format }) => [name, format])).toEqual([
      ['json', 'text'],
      ['lf', 'langfuse'],
    ]);
  });

  it.each([
    [{ 'a.json': '{"name": ' }, /not valid JSON/],
    [{ 'a.jsonl': '{"name":"a","prompt":"b"}\n{oops}' }, /Line 2 is not valid JSON/],
    [{ 'a.json': [1] }, /not a prompt of Langfuse, LangChain, LangSmith or OpenAI/],
    [{ 'a.json': { data: [{ name: 'a', versions: [1], lastConfig: {} }] } }, /list of prompts, which has no texts/],
    [{ 'a.json': '['.repeat(101) + ']'.repeat(101) }, /nested more than 100 deep/],
    [{ 'a.yaml': '&a [*a]' }, /contains itself/],
    [{ 'a.jsonl': '{"cuecard":"export","format":1}' }, /Cuecard export. Import it alone/],
    [{ 'a.py': 'PROMPT = 1' }, /not a prompt of Langfuse/],
    [{ 'a.md': ' \n' }, /is empty/],
    [{ 'a.json': langfuse('a', 1, 'One'), 'b.json': langfuse('a', 1, 'Two') }, /also in b.json, with other content/],
    [{ 'a@b.md': 'Same', 'a-b.md': 'Same' }, /would get one name/],
    [{ 'a.csv': 'city,size\nRome,3' }, /needs the columns name and prompt/],
    [{ 'a.csv': 'name,prompt\na,A\n,B' }, /a.csv:3: .*name.* is required/],
  ])('names the cause when it refuses: %#', async (given, cause) => {
    await expect((await openForTest()).import(files(given))).rejects.toThrow(cause);
  });

  it('reads a table as a spreadsheet saves it', async () => {
    const cuecard = await openForTest();
    const csv =
      '\uFEFFOur prompts;;\r\n\r\nName;System Prompt;Owner;Version\r\ngreet;"Hi; {{who}}\r\n""{x}""";Ada;2.0\r\n;;\r\n';
    expect(refs(await cuecard.import(files({ 'prompts.csv': csv })))).toEqual(['greet@2']);
    expect(await render(cuecard, 'greet', { who: 'you' })).toEqual([{ role: 'system', content: 'Hi; you\n"{x}"' }]);
    expect((await cuecard.prompts.get('greet')).versions[0].metadata).toEqual({ Owner: 'Ada' });
  });

  it('tells of a second column of text that the model will not get', async () => {
    const given = files({ 't.csv': 'Name,System Prompt,User Prompt,Owner\na,Be kind.,Hi,Ada' });
    const { prompts } = await (await openForTest()).import(given);
    expect(prompts[0].notes).toEqual([expect.stringMatching(/"User Prompt" is kept in metadata/)]);
  });

  it('takes a name in a table as one however its accents are encoded', async () => {
    const given = files({ 't.csv': 'name,prompt,version\ncaf\u00e9,A,1\ncafe\u0301,B,2' });
    expect(refs(await (await openForTest()).import(given))).toEqual(['caf\u00e9@1', 'caf\u00e9@2']);
  });

  it('reads nothing outside the folder, by a path key or by a link', async () => {
    const dir = folderWith({ 'secret.txt': 'SECRET', 'in/good.md': 'Good' });
    symlinkSync(join(dir, 'secret.txt'), join(dir, 'in/link.txt'));
    symlinkSync(dir, join(dir, 'in/.up'));
    const cuecard = await openForTest();
    for (const path of ['../secret.txt', join(dir, 'secret.txt'), 'link.txt', '.up/secret.txt', '../absent.txt']) {
      writeFileSync(join(dir, 'in/p.json'), JSON.stringify({ _type: 'prompt', template_path: path }));
      await expect(cuecard.import([join(dir, 'in/p.json')])).rejects.toThrow(/leads out of the folder/);
      const byContent = files({ 'p.json': { _type: 'prompt', template_path: path } });
      await expect(cuecard.import(byContent)).rejects.toThrow(/not in its folder/);
    }
    expect(refs(await cuecard.import([join(dir, 'in')], { keepGoing: true }))).toEqual(['good@1']);
  });
});

it('copies an engine in memory, and rejects for a file that cannot be opened', async () => {
  const [cuecard, copy] = [await openForTest(), await openForTest()];
  await cuecard.import(files({ 'a.md': 'A' }));
  await copy.restore(await buffer(cuecard.export()));
  expect(await render(copy, 'a')).toEqual([{ role: 'system', content: 'A' }]);
  await expect(copy.restore(createReadStream(join(folderWith(), 'absent')))).rejects.toThrow(/ENOENT/);
});
