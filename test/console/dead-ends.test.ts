import { expect, it } from 'vitest';
import { runRecord } from '../support/runs.js';
import { describeInBrowser, dialogOf, PATIENCE, press, sees, startConsole, visit } from './browser.js';

const PHONE = { width: 375, height: 740 };

describeInBrowser('what used to lead nowhere', () => {
  it('keeps the last admin key, and the secret of a new one after a double click', async () => {
    const server = await startConsole();
    const page = await visit(server, { role: 'admin', path: '/settings/keys' });
    await press(page, 'Revoke admin');
    await sees(page, 'This is the last admin key');
    expect(await page.getByRole('button', { name: 'Revoke the key' }).isDisabled()).toBe(true);
    await press(page, 'Cancel');

    await press(page, 'New key');
    await page.getByLabel('Whose is it?').fill('second');
    await page.getByLabel('Role').selectOption('Admin');
    await press(page, 'Make the key');
    await page.getByRole('button', { name: 'Done' }).hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    expect(await page.getByLabel('Key', { exact: true }).inputValue()).toMatch(/\w{40}/);
    await press(page, 'Done');
    await press(page, 'Revoke admin');
    await sees(page, 'will be signed out');
    await expect.poll(() => page.getByRole('button', { name: 'Revoke the key' }).isEnabled(), PATIENCE).toBe(true);
  });

  it("jumps to a settings page, an agent and a run's short id", async () => {
    const server = await startConsole();
    const run = runRecord();
    await server.cuecard.runs.write({ runs: [run, runRecord()], feedback: [] });
    await server.cuecard.agents.save({ id: 'sorter-7', name: 'Ticket sorter' });
    const page = await visit(server, { role: 'admin' });
    for (const [typed, option, path] of [
      ['process', 'Processes', '/settings/processes'],
      ['ticket', 'Ticket sorter', '/agents?id=sorter-7'],
      [run.id.slice(-8), 'Run', `/runs/${run.id}`],
    ]) {
      await press(page, /Jump to/);
      await dialogOf(page).getByRole('combobox').fill(typed);
      await page.getByRole('option', { name: option }).click();
      await page.waitForURL(path);
    }
  });

  it("names a diff's columns, and puts back a label that was removed", async () => {
    const server = await startConsole();
    const { prompts } = server.cuecard;
    for (const template of ['Grade.', 'Grade well.']) await prompts.save({ name: 'grader', template });
    await prompts.promote('grader', 2, { label: 'staging' });
    const page = await visit(server, { role: 'editor', path: '/prompt/history?name=grader' });
    await press(page, 'More for version 2');
    await expect
      .poll(() => page.locator('.diff-names span').allTextContents(), PATIENCE)
      .toEqual(['− Version 1', '+ Version 2']);
    await page.getByRole('menuitem', { name: 'Remove “staging”' }).click();
    await sees(page, 'Removed the label');
    expect((await prompts.get('grader')).labels.staging).toBeUndefined();
    await press(page, 'Undo');
    await expect.poll(async () => (await prompts.get('grader')).labels.staging, PATIENCE).toBe(2);
  });

  it('shows all of a long name on a phone, and says which processes are not listed', async () => {
    const server = await startConsole();
    const host = 'checkout-service-production-europe-west-7f9c8d6b5-x2k4q';
    await server.cuecard.store.processes.report({
      id: 'one',
      host,
      pid: 1,
      key: 'app',
      revision: 0,
    });
    const page = await visit(server, { role: 'admin', path: '/settings/processes', viewport: PHONE });
    await sees(page, 'a program that opens the database itself is not');
    const name = page.getByText(host);
    expect(await name.evaluate((box) => box.scrollWidth <= box.clientWidth)).toBe(true);
    expect(await page.locator('.card').evaluate((box) => box.scrollWidth <= box.clientWidth)).toBe(true);
  });
});
