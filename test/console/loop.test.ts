import { readFile } from 'node:fs/promises';
import { expect, it, onTestFinished } from 'vitest';
import { startOpenAi } from '../support/providers/index.js';
import { describeInBrowser, dialogOf, follow, PATIENCE, pollNow, press, sees, startConsole, visit } from './browser.js';

const output = { type: 'object', properties: { team: { enum: ['billing', 'support'] } }, required: ['team'] };

/** A loopback stand-in for OpenAI sends everything to support, and as a judge fails whatever mentions a refund. */
async function triage(...inputs: string[]) {
  const provider = await startOpenAi(({ messages }) =>
    messages[0]?.text.includes('You judge one answer')
      ? JSON.stringify({ reason: 'So it seems.', verdict: messages.at(-1).text.includes('refund') ? 'fail' : 'pass' })
      : '{"team": "support"}',
  );
  onTestFinished(() => provider.close());
  const server = await startConsole({ providers: { openai: provider.config }, model: 'openai/gpt-test' });
  const { cuecard } = server;
  await cuecard.prompts.save({ name: 'triage', template: 'Pick a team.', output });
  const ask = async (input: string) => (await cuecard.run({ prompt: { id: 'triage' } }, input)).id;
  const ids = [];
  for (const input of inputs) ids.push(await ask(input));
  await cuecard.flush();
  return { server, cuecard, provider, ids, ask };
}

describeInBrowser('datasets', () => {
  it('take a run with one key and give it back with Undo, and refuse a review that was not shown', async () => {
    const { server, cuecard, ids } = await triage('A refund, please');
    const page = await visit(server, { role: 'editor', path: `/runs/${ids[0]}` });
    await press(page, 'Add to dataset');
    await page.getByLabel('Dataset', { exact: true }).fill('triage/hard');
    await press(page, 'Add the run');
    await sees(page, 'Added to triage/hard, with no expected answer');
    await press(page, 'Undo');
    await sees(page, 'The change was taken back');
    expect((await cuecard.datasets.get('triage/hard')).rowCount).toBe(0);

    const shown = await cuecard.runs.get(ids[0]);
    await page.route('**/api/runs/get*', (route) => route.fulfill({ json: shown }));
    await cuecard.runs.review(ids[0], { verdict: 'corrected', correction: { team: 'billing' } });
    await page.keyboard.press('d');
    await sees(page, 'review changed in the meantime');
    await page.unrouteAll();
    await page.reload();
    await sees(page, 'Corrected answer');
    await page.keyboard.press('d');
    await sees(page, 'Added to triage/hard, with its correction');
    expect((await cuecard.datasets.rows('triage/hard')).items).toMatchObject([{ expected: { team: 'billing' } }]);
  });

  it('are imported, searched and edited, and keep what was typed when someone else comes first', async () => {
    const { server, cuecard } = await triage();
    const page = await visit(server, { role: 'editor', path: '/prompt/evals?name=triage' });
    await sees(page, 'Collect some rows first');
    await press(page, 'New dataset');
    const lines = Array.from({ length: 10_000 }, (_, at) => `Ticket ${at}.;support`);
    const buffer = Buffer.from(`\uFEFFInput;Expected\r\n${lines.join('\r\n')}`);
    await page.getByLabel('File of rows').setInputFiles({ name: 'cases.csv', mimeType: 'text/csv', buffer });
    await press(page, 'Add the rows');
    await sees(page, '10,000 rows in all');
    await sees(page, 'Ticket 9999.');
    expect(await page.locator('tbody tr').count()).toBe(50);

    await page.getByRole('searchbox').fill('ticket 77.');
    await press(page, 'Ticket 77.');
    const input = dialogOf(page).getByRole('textbox', { name: 'Input' });
    await input.fill('Ticket 77. Refund me');
    const [row] = (await cuecard.datasets.rows('triage/cases', { search: 'Ticket 77.' })).items;
    await cuecard.datasets.removeRows('triage/cases', [row.id]);
    await page.reload();
    await press(page, 'Save the row');
    await press(page, 'Keep mine as a new row');
    await press(page, 'Save the row');
    await press(page, 'Ticket 77. Refund me');
    await press(page, 'Remove');
    await sees(page, 'No row has that text');
    await press(page.locator('.toast', { hasText: 'Row removed' }), 'Undo');
    await sees(page.locator('tbody'), 'Ticket 77. Refund me');

    await press(page, 'More');
    await expect
      .poll(() => page.getByRole('menuitem').allTextContents(), PATIENCE)
      .toEqual(['Import rows', 'Download as CSV']);
    const download = page.waitForEvent('download');
    await page.getByRole('menuitem', { name: 'Download as CSV' }).click();
    expect(await readFile(await (await download).path(), 'utf8')).toContain('"Ticket 77. Refund me","support"');
  });
});

describeInBrowser('a deleted dataset', () => {
  it('gets its rows back with Undo', async () => {
    const { server, cuecard } = await triage('A refund, please');
    await cuecard.datasets.add('old', { runs: {} });
    const before = await cuecard.datasets.rows('old');
    const page = await visit(server, { role: 'admin', path: '/evals/dataset?name=old' });
    await press(page, 'More');
    await page.getByRole('menuitem', { name: 'Delete the dataset' }).click();
    await press(page, 'Delete the dataset');
    await sees(page, 'No datasets yet');
    await press(page, 'Undo');
    await follow(page, 'old');
    expect(await cuecard.datasets.rows('old')).toEqual(before);
  });
});

describeInBrowser('a function of the server', () => {
  it('scores an eval, and one that the server lacks is refused by name', async () => {
    const server = await startConsole({ scorers: { short: ({ input }) => input.length < 3 } });
    const { cuecard } = server;
    await cuecard.prompts.save({ name: 'triage', template: 'Pick a team.', output });
    for (const name of ['short', 'elsewhere']) await cuecard.scorers.save({ name, prompt: 'triage' });
    const rows = ['a', 'b', 'c', 'A long one'].map((input) => ({ input }));
    await cuecard.datasets.add('triage/golden', { rows });
    const page = await visit(server, { role: 'editor', path: '/prompt/evals?name=triage&new=1' });
    await page.getByLabel('Whether it is the expected answer').uncheck();
    await page.getByLabel('The function “elsewhere”').check();
    await press(dialogOf(page), /^Run/);
    await sees(page, 'The function of the scorer "elsewhere" is not in the program');
    await page.getByLabel('The function “elsewhere”').uncheck();
    await page.getByLabel('The function “short”').check();
    await press(dialogOf(page), /^Run/);
    await dialogOf(page).waitFor({ state: 'detached' });
    expect((await cuecard.evals.list()).items).toMatchObject([{ versions: [{ score: 0.75 }] }]);
  });
});

describeInBrowser('a judge', () => {
  it('is set up from a rubric, shows its disagreements, scores an eval, and comes back after Stop', async () => {
    const { server, cuecard, provider, ask } = await triage();
    const path = '/prompt/judges?name=triage';
    const editor = await visit(server, { role: 'editor', path });
    await sees(editor, 'An admin can set one up');
    expect(await editor.getByRole('button', { name: 'Set up a judge' }).count()).toBe(0);

    const page = await visit(server, { role: 'admin', path });
    const rubric = 'It has no {{placeholder}} left in it.';
    await press(page, 'Set up a judge');
    await page.getByLabel('An answer passes if').fill(rubric);
    await page.getByLabel('Percent of runs to judge').fill('100');
    await page.reload();
    await press(page, 'Start judging');
    await sees(page, 'No scores in this period');

    const [refund, login] = [await ask('A refund, please'), await ask('I cannot log in')];
    await cuecard.flush();
    await cuecard.work();
    expect(provider.calls.at(-1).messages[0].text).toContain(rubric);
    for (const id of [refund, login]) await cuecard.runs.review(id, { verdict: 'approved' });
    await pollNow(editor);
    await sees(editor.locator('article'), 'So it seems.');
    expect(await editor.locator('article').allInnerTexts()).toEqual([
      expect.stringMatching(/refund.*Failed it.*Approved it/s),
    ]);
    await editor.locator('.chart').waitFor();

    await cuecard.datasets.add('triage/cases', { runs: { prompt: 'triage' } });
    await follow(editor.getByRole('navigation', { name: 'Sections' }), 'Evals');
    await press(editor, 'Run an eval');
    await editor.getByLabel('The judge “rubric”').check();
    await editor.reload();
    await editor.getByRole('checkbox', { name: 'The judge “rubric”', checked: true }).waitFor();
    await dialogOf(editor).getByRole('combobox', { name: 'Dataset' }).waitFor();
    await press(editor, 'Run the eval');
    await sees(editor, 'rubric: Wrong');
    const [{ dataset, scorers }] = (await cuecard.evals.list()).items;
    expect(dataset).toEqual({ name: 'triage/cases', revision: 1 });
    expect(scorers.map(({ name, versions }) => [name, versions[0].score])).toEqual([
      ['expected', 1],
      ['rubric', 0.5],
    ]);

    await press(page, 'Stop');
    await sees(page, 'Have a model judge live answers');
    await press(page, 'Undo');
    await expect
      .poll(async () => (await cuecard.scorers.list()).items, PATIENCE)
      .toMatchObject([{ judge: 'judges/triage/rubric@1', sample: 1 }]);

    await cuecard.feedback(login, { helpful: 1 });
    await cuecard.flush();
    await press(page, 'Set up a judge');
    await page.getByLabel('Name of its score').fill('helpful');
    await sees(page, 'This prompt has feedback named “helpful” already');
  });
});

describeInBrowser('starting a rollout', () => {
  it('has a metric that suits a text prompt, and preselects no version older than the live one', async () => {
    const server = await startConsole();
    const { cuecard } = server;
    for (const template of ['Reply.', 'Reply well.']) await cuecard.prompts.save({ name: 'reply', template });
    await cuecard.run({ prompt: { id: 'reply' } }, 'Hello');
    await cuecard.flush();
    const page = await visit(server, { role: 'admin', path: '/prompt/rollout?name=reply' });
    await press(page, 'Start a rollout');
    await press(page, 'Start the rollout');
    await sees(page, 'Still gathering evidence');

    await cuecard.prompts.promote('reply', 2);
    await expect(cuecard.rollouts.start('reply', { version: 1, expectedVersion: 1 })).rejects.toThrow('went live');
    await page.goto('/prompt/rollout?name=reply&shadow=new');
    await page.waitForFunction(() =>
      performance.getEntriesByType('resource').some(({ name }) => name.includes('/api/log')),
    );
    await sees(page, 'Stopped before a decision');
    expect(await page.getByLabel('Version to try').inputValue()).toBe('');
  });
});
