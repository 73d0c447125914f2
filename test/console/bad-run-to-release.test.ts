import { expect, it, onTestFinished } from 'vitest';
import { startOpenAi } from '../support/providers/index.js';
import { describeInBrowser, dialogOf, follow, press, sees, startConsole, visit } from './browser.js';

const RULE = 'Refunds go to billing.';
const TEMPLATE = 'Pick the team for this ticket.';
const output = { type: 'object', properties: { team: { enum: ['billing', 'support'] } }, required: ['team'] };

describeInBrowser('the improvement loop', () => {
  it('goes from a bad run, through a dataset, a search and a blind shadow, to a released fix', async () => {
    // A loopback stand-in for OpenAI. It sends refunds to billing only if it is told or shown, and as a teacher tells it.
    const provider = await startOpenAi(({ model, messages }) => {
      if (model === 'teacher') return `\`\`\`\n${TEMPLATE} ${RULE}\n\`\`\``;
      const knows = messages[0].text.includes(RULE);
      return JSON.stringify({ team: knows && messages.at(-1).text.includes('refund') ? 'billing' : 'support' });
    });
    onTestFinished(() => provider.close());
    const server = await startConsole({ providers: { openai: provider.config } });
    const { cuecard } = server;
    await cuecard.prompts.save({ name: 'triage', template: TEMPLATE, output, model: 'openai/gpt-test' });
    const ask = (input: string, unit?: string) => cuecard.run({ prompt: { id: 'triage' } }, input, { unit });
    expect((await ask('I want a refund for my lamp')).output).toEqual({ team: 'support' });
    await cuecard.flush();

    // An editor corrects the run, keeps it with one key, and brings more cases from a spreadsheet.
    const editor = await visit(server, { role: 'editor', path: '/runs' });
    await follow(editor, /refund for my lamp/);
    await press(editor, 'Correct');
    await dialogOf(editor).getByRole('combobox').selectOption('billing');
    await press(editor, 'Save the correction');
    await sees(editor, 'Corrected answer');
    await dialogOf(editor).waitFor({ state: 'detached' });
    await editor.keyboard.press('d');
    await sees(editor, 'Added to triage/cases, with its correction');
    await editor.goto('/prompt/evals?name=triage');
    await follow(editor, 'triage/cases');
    await sees(editor, 'team: billing');
    await press(editor, 'More');
    await editor.getByRole('menuitem', { name: 'Import rows' }).click();
    const lines = Array.from({ length: 70 }, (_, at) =>
      at % 2 ? `A refund of order ${at},billing` : `Error ${at},support`,
    );
    const buffer = Buffer.from(`input,expected\n${lines.join('\n')}`);
    await editor.getByLabel('File of rows').setInputFiles({ name: 'cases.csv', mimeType: 'text/csv', buffer });
    await press(editor, 'Add the rows');
    await sees(editor, '71 rows in all');

    // An admin searches for a better version. A reload cuts the search off, and it goes on.
    const admin = await visit(server, { role: 'admin', path: '/prompt/improve?name=triage' });
    await admin.getByLabel('Model that rewrites the template').fill('openai/teacher');
    await admin.getByLabel('Most model calls').fill('400');
    await admin.reload();
    await sees(admin, 'At most 400');
    await admin.route('**/api/improve/run/stream', () => undefined);
    await press(admin, 'Improve');
    await sees(admin, 'Getting ready');
    await admin.reload();
    await admin.unrouteAll();
    await press(admin, 'Go on');
    await sees(admin, 'Version 2 is better than version 1');
    await sees(admin.locator('.diff-side.added'), RULE);
    await sees(admin.locator('article'), 'Improved');
    expect((await ask('A refund, please')).output).toEqual({ team: 'support' });

    // It runs as a shadow. The editor picks the right answer each time, and cannot tell whose it is.
    await follow(admin, 'Try it as a shadow');
    await sees(dialogOf(admin), 'Safety check passed');
    await dialogOf(admin).getByLabel('Failures').uncheck();
    await press(admin, 'Start the shadow');
    await sees(admin, 'Version 2 is running as a shadow');
    for (let user = 0; user < 12; user++) await ask(`Please refund item ${user}`, `user-${user}`);
    await cuecard.flush();
    await cuecard.work();
    const status = () => cuecard.rollouts.status('triage');
    await editor.goto('/prompt/rollout?name=triage');
    await sees(editor, 'Preference');
    await follow(editor, 'Compare the answers');
    const first = editor.getByRole('region', { name: 'Answer A' });
    const pick = async (question: string, key: string) => {
      // A key that comes before the pair could have been read is ignored.
      await editor.waitForTimeout(420);
      await editor.locator('.stack[aria-busy=false]').waitFor();
      await editor.keyboard.press(key);
      await editor.getByText(question, { exact: true }).waitFor({ state: 'hidden' });
    };
    // A slip is taken back before it counts.
    const slip = await editor.getByText(/Please refund item/).innerText();
    await pick(slip, 't');
    await editor.keyboard.press('u');
    await editor.getByText(slip, { exact: true }).waitFor();
    expect((await status()).shadow.toJudge).toBe(12);
    while ((await status()).state === 'running') {
      const question = await editor.getByText(/Please refund item/).innerText();
      expect(await editor.locator('.page-body').innerText()).not.toMatch(/version \d|v\d/i);
      await pick(question, (await first.innerText()).includes('billing') ? 'a' : 'b');
    }
    await sees(editor, 'Version 2 was better, and was released');
    await sees(admin, 'v2 is live');
    expect((await status()).shadow).toMatchObject({ waiting: 0, toJudge: 0 });
    expect((await ask('I want a refund for my lamp')).output).toEqual({ team: 'billing' });
  });
});
