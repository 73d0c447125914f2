import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import {
  appendInstructions,
  describeInBrowser,
  follow,
  instructionsOf,
  navigate,
  pollNow,
  press,
  sees,
  settled,
  startConsole,
  visit,
} from './browser.js';

describeInBrowser('the shell', () => {
  it('signs in by a link that works once, with a cookie that scripts cannot read', async () => {
    const server = await startConsole();
    const link = (await server.signInLink()).slice(server.url.length);
    const page = await visit(server, { path: link });
    await sees(page, 'Write your first prompt');
    expect(page.url()).toBe(new URL('/', page.url()).href);
    expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: 'Strict' }]);
    await press(page, /admin/);
    await page.getByRole('menuitem', { name: 'Sign out' }).click();
    await sees(page, 'Sign in to Cuecard');
    await page.goto(link);
    await sees(page, 'has been used already');
  });

  it('signs in by key where the link pointed, and keeps the draft when the session ends', async () => {
    const server = await startConsole();
    await server.cuecard.prompts.save({ name: 'grader', template: 'Grade.' });
    const page = await visit(server, { path: '/prompt?name=grader' });
    const signIn = async (key: string) => {
      await page.getByLabel('Your key').fill(key);
      await press(page, 'Sign in');
    };
    await signIn('not-a-key');
    await sees(page, 'That key is not known here');
    await signIn(server.keys.app);
    await sees(page, 'That key is for an application');
    await signIn(` ${server.keys.editor} `);
    await sees(instructionsOf(page), 'Grade.');

    await appendInstructions(page, ' Fairly.');
    await page.context().clearCookies();
    // The page finds out at its next read, which this change sets off.
    await server.cuecard.prompts.save({ name: 'other', template: 'Other.' });
    await signIn(server.keys.editor);
    await sees(instructionsOf(page), 'Grade. Fairly.');
  });

  it('loads its first page with under 200 KB of gzipped script', async () => {
    const server = await startConsole();
    await server.cuecard.prompts.save({ name: 'grader', template: 'Grade.' });
    const page = await visit(server, { role: 'editor' });
    await sees(page, 'grader');
    const loaded = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
    let bytes = 0;
    for (const url of loaded.filter((name) => name.endsWith('.js')))
      bytes += gzipSync(await (await fetch(url)).text()).length;
    expect(bytes).toBeGreaterThan(50_000);
    expect(bytes).toBeLessThan(200_000);
  });

  it('finds prompts by folder, search, keyboard and palette, a page at a time', async () => {
    const server = await startConsole();
    const prompts = Array.from({ length: 120 }, (_, n) => ({
      name: `${n % 2 ? 'odd' : 'even'}/p${100 + n}`,
      template: `Text ${n}.`,
    }));
    await server.cuecard.prompts.push({ prompts });
    const page = await visit(server, { role: 'editor' });
    await sees(page, '120 prompts');
    expect(await page.locator('tbody tr').count()).toBe(50);
    await follow(page, /^odd 60/);
    await sees(page, '60 prompts');
    await press(page, 'Show more');
    await sees(page, 'odd/p219');
    await page.keyboard.press('/');
    await page.keyboard.type('P15');
    await sees(page, '5 prompts');
    await page.reload();
    await sees(page, '5 prompts');
    await page.keyboard.type('jj');
    await page.keyboard.press('Enter');
    await sees(instructionsOf(page), 'Text 53.');

    await page.keyboard.press('ControlOrMeta+k');
    await page.getByRole('combobox', { name: 'Jump to' }).fill('p200');
    await sees(page, 'even/p200');
    await page.keyboard.press('Enter');
    await sees(instructionsOf(page), 'Text 100.');
  });

  it('says what to do when a page is empty, missing or cannot be loaded', async () => {
    const server = await startConsole();
    const page = await visit(server, { role: 'editor' });
    await page.route('**/api/rollouts*', (route) => route.abort());
    await follow(page, 'Rollouts');
    await sees(page, 'The server did not answer');
    await page.unrouteAll();
    await pollNow(page);
    await sees(page, 'No rollouts yet');
    for (const [path, text] of Object.entries({
      '/runs': 'No runs yet',
      '/releases': 'No request is waiting',
      '/evals': 'No evals yet',
      '/settings': 'No changes yet',
      '/settings/keys': 'Keys are managed by admins',
      '/prompt?name=nothing': 'Not found',
      '/runs/nothing': 'Not found',
      '/nothing': 'There is no page at this address',
    })) {
      await navigate(page, path);
      await sees(page, text);
    }
  });

  it('remembers the theme', async () => {
    const page = await visit(await startConsole(), { role: 'editor' });
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await press(page, /editor/);
    await page.getByRole('menuitem', { name: 'Dark theme' }).click();
    await page.reload();
    await settled(page);
    expect(await background()).not.toBe(light);
  });
});
