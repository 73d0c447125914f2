import { expect, it } from 'vitest';
import { describeInBrowser, dialogOf, follow, PATIENCE, press, sees, startConsole, visit } from './browser.js';

const OUTPUT = {
  type: 'object',
  properties: { verdict: { type: 'string', maxLength: 9 } },
  required: ['verdict'],
  $comment: 'The form has no box for this',
};

describeInBrowser('a stored agent', () => {
  it('is made, removed and brought back by an admin, and only read by an editor', async () => {
    const server = await startConsole();
    const stored = async () => (await server.cuecard.agents.list()).items;
    const page = await visit(server, { role: 'admin', path: '/agents' });
    await follow(page, 'New agent');
    await page.getByLabel('Name', { exact: true }).fill('Grader');
    await page.getByLabel('Id', { exact: true }).fill('grader');
    await page.getByLabel('Model').fill('simulated/a, simulated/b');
    await page.reload();
    await press(page, 'Save…');
    await press(page, 'Save the agent');
    await page.getByRole('heading', { name: 'The generic prompt' }).waitFor();
    const made = [{ id: 'grader', name: 'Grader', model: ['simulated/a', 'simulated/b'] }];
    expect(await stored()).toEqual(made);

    const editor = await visit(server, { role: 'editor', path: '/agents' });
    await sees(editor, 'only an admin can make one');
    expect(await editor.getByRole('link', { name: /Edit|New agent/ }).count()).toBe(0);

    await press(page, 'Remove');
    await press(page, 'Remove the agent');
    await sees(page, 'No agents are stored');
    await press(page.locator('.toast', { hasText: 'is removed' }), 'Undo');
    await expect.poll(stored, PATIENCE).toEqual(made);
  });

  it("loses neither a colleague's change nor a hidden field, and meets the safety check", async () => {
    const server = await startConsole();
    const { agents, prompts, run } = server.cuecard;
    await agents.save({ name: 'grader', type: 'judge', output: OUTPUT });
    await prompts.save({ name: 'rubric', template: 'Grade.', bind: { agentType: 'judge' } });
    await run('grader', 'Hi');
    const open = () => visit(server, { role: 'admin', path: '/agents/edit?id=grader' });
    const [mine, theirs] = [await open(), await open()];

    await mine.getByLabel('Type', { exact: true }).first().fill('critic');
    await press(mine, 'Save…');
    await sees(mine.getByRole('list', { name: 'Callers' }), 'Falls to the generic prompt');
    expect(await mine.getByRole('button', { name: 'Save the agent' }).isDisabled()).toBe(true);

    await theirs.getByLabel('Description').fill('Grades replies.');
    await press(theirs, 'Save…');
    await press(theirs, 'Save the agent');
    await sees(theirs, 'grader is saved');

    await mine.getByLabel('I understand the risks').check();
    await press(mine, 'Save the agent');
    await sees(dialogOf(mine), 'Someone else has changed the agent');
    await press(mine, 'Cancel');
    await press(mine, 'Bring in their changes');
    await press(mine, 'Save…');
    await mine.getByLabel('I understand the risks').check();
    await press(mine, 'Save the agent');
    await sees(mine, 'grader is saved');
    const expected = { id: 'grader', name: 'grader', type: 'critic', description: 'Grades replies.', output: OUTPUT };
    expect(await agents.get('grader')).toEqual(expected);
  });

  it('is changed for staging alone, and Undo makes staging follow production again', async () => {
    const server = await startConsole();
    const { agents } = server.cuecard;
    await agents.save({ name: 'grader' });
    const page = await visit(server, { role: 'admin', path: '/agents/edit?id=grader&environment=staging' });
    await page.getByLabel('Domain').fill('billing');
    await press(page, 'Save…');
    await press(page, 'Save the agent');
    await sees(page, 'Only for staging');
    expect((await agents.get('grader')).domain).toBeUndefined();
    await press(page, 'Undo');
    await sees(page, 'The same as in production');
  });
});
