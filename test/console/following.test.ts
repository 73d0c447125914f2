import { expect, it } from 'vitest';
import { runRecord } from '../support/runs.js';
import { describeInBrowser, dialogOf, follow, PATIENCE, pollNow, press, sees, startConsole, visit } from './browser.js';

async function twoVersions() {
  const server = await startConsole();
  for (const template of ['Grade.', 'Grade well.']) await server.cuecard.prompts.save({ name: 'grader', template });
  return server;
}

describeInBrowser('a page that stays open', () => {
  it('follows runs that arrive, and a request that someone else makes and declines', async () => {
    const server = await twoVersions();
    const editor = await visit(server, { role: 'editor', path: '/prompt/metrics?name=grader' });
    const admin = await visit(server, { role: 'admin', path: '/releases' });
    await sees(editor, 'No runs in this period');
    await sees(admin, 'No request is waiting');
    await server.cuecard.runs.write({ runs: [runRecord()], feedback: [] });
    await press(editor, 'Ask to release v2');
    await press(editor, 'Send the request');
    await Promise.all([editor, admin].map(pollNow));
    await sees(editor, 'Version 1 · 1 run');
    await follow(admin, /grader v2/);
    await press(admin, 'Decline');
    await dialogOf(admin).waitFor({ state: 'detached' });
    await pollNow(editor);
    await editor.getByText('has asked to release').waitFor({ state: 'detached' });
  });

  it('says when the server is gone, and catches up when it is back', async () => {
    const server = await twoVersions();
    await server.cuecard.prompts.promote('grader', 2);
    const page = await visit(server, { role: 'admin', path: '/prompt/history?name=grader' });
    await page.route('**/api/catalog/events', (route) => route.fulfill({ status: 502 }));
    await page.reload();
    await sees(page, 'v2 is live');
    await page.route('**/api/**', (route) => route.fulfill({ status: 502, body: 'Bad gateway' }));
    await pollNow(page);
    await sees(page, 'This page may be out of date');
    await press(page, 'Roll back');
    await sees(dialogOf(page), 'The server did not answer');

    await page.unrouteAll();
    await pollNow(page);
    await expect.poll(() => dialogOf(page).getByRole('button', { name: 'Roll back' }).isEnabled(), PATIENCE).toBe(true);
    await press(page, 'Cancel');
    await page.getByText('This page may be out of date').waitFor({ state: 'detached' });
    await server.cuecard.prompts.rollback('grader');
    await sees(page, 'v1 is live');
  });
});
