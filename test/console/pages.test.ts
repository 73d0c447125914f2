import { afterAll, beforeAll, expect, it } from 'vitest';
import { demoOptions, fillDemo } from '../../src/demo/index.js';
import { evaluate } from '../../src/index.js';
import { modelServer } from '../support/evals.js';
import { startTestServer, type TestServer } from '../support/server.js';
import {
  CONSOLE_DIR,
  describeInBrowser,
  follow,
  navigate,
  PATIENCE,
  press,
  sees,
  startConsole,
  visit,
} from './browser.js';

describeInBrowser('the pages', () => {
  // Only the test of evals writes to the demo, and no other reads evals.
  let demoServer: TestServer;
  beforeAll(async () => {
    demoServer = await startTestServer({ consoleDir: CONSOLE_DIR, ...demoOptions() });
    await fillDemo(demoServer.cuecard);
  });
  afterAll(() => demoServer.close());
  const demo = async (path: string) => ({ server: demoServer, page: await visit(demoServer, { role: 'admin', path }) });

  it('explain which prompt an agent gets in a domain, and why each other lost', async () => {
    const { page } = await demo('/agents?id=reply-writer');
    await sees(page.locator('.verdict'), 'support/reply, version 1');
    await sees(page.getByRole('row', { name: /billing\/reply/ }), "It is for domain 'billing'");
    await page.getByRole('searchbox', { name: 'Domain' }).fill('billing');
    await sees(page.locator('.verdict'), 'billing/reply, version 1');
    await sees(page.getByRole('row', { name: /^support\/reply/ }), 'more specific scope');
  });

  it('filter runs, and show the replies that were turned down', async () => {
    const { page } = await demo('/runs?prompt=grader');
    await page.getByLabel('Outcome').selectOption('Re-asked');
    const outcomes = async () => new Set(await page.locator('tbody .badge.dot').allTextContents());
    await expect.poll(outcomes, PATIENCE).toEqual(new Set(['Re-asked']));
    await page.locator('.row-link').first().click();
    await sees(page.getByRole('list', { name: 'Attempts' }), 'Turned down');
  });

  it('plot a rollout with its interval, and metrics by version', async () => {
    const { page } = await demo('/rollouts');
    await follow(page, /grader v2 against v1/);
    await sees(page, 'The new version was worse. Version 1 stayed live');
    await sees(page.getByRole('row', { name: /Metric/ }), 'Worse');
    // That rollout can end at its first look, which leaves one point. This one always has several.
    await navigate(page, '/prompt/rollout?name=support/triage');
    await page.locator('.recharts-area-area').waitFor();
    await navigate(page, '/prompt/metrics?name=grader');
    await sees(page, 'Versions side by side');
    await expect.poll(() => page.locator('.recharts-line-curve').count(), PATIENCE).toBe(3);
  });

  it('say of a shadow that no caller gets it, and what it waits for', async () => {
    const server = await startConsole();
    const { cuecard } = server;
    for (const template of ['One.', 'Two.']) await cuecard.prompts.save({ name: 'greeter', template });
    await cuecard.rollouts.start('greeter', { version: 2, shadow: true, metric: 'preference' });
    await cuecard.run({ prompt: { id: 'greeter' } }, 'Hi');
    await cuecard.work();
    const page = await visit(server, { role: 'admin', path: '/rollouts' });
    await follow(page, /greeter v2 against v1, as a shadow/);
    await sees(page, /every unit gets the live version/);
    await sees(page, /It compared 1 call\./);
    await sees(page, 'Share mirrored');
    await sees(page, 'Too little to plot');
    await press(page, 'Stop');
    await sees(page, /Every caller stays on version 1/);
  });

  it('show the rows of an eval that flipped, and run a new one from a file', async () => {
    const { server, page } = await demo('/evals');
    const [report] = (await server.cuecard.evals.list()).items;
    const flipped = await server.cuecard.evals.rows(report.id, { flipped: true, limit: 20 });
    await page.locator('.row-link').first().click();
    await sees(page, 'Improved');
    await sees(page, /true change very likely lies between \+\d/);
    await expect
      .poll(() => page.locator('article h3').allTextContents(), PATIENCE)
      .toEqual(flipped.items.map(({ number }) => `Row ${number}`));

    await navigate(page, '/evals?new=1');
    await page.getByLabel('Prompt', { exact: true }).fill('grader');
    await page.getByLabel('Baseline').selectOption('Version 1');
    await page.getByLabel('Field to score').fill('verdict');
    const runWith = async (buffer: Buffer) => {
      await page.getByLabel('File of rows').setInputFiles({ name: 'cases.csv', mimeType: 'text/csv', buffer });
      await press(page, 'Run the eval');
    };
    const csv = 'Input;Expected\r\nCafé;pass\r\nNo;fail\r\n';
    await runWith(Buffer.from(csv, 'latin1'));
    await sees(page, 'is not UTF-8 text');
    await runWith(Buffer.from(`\uFEFF${csv}`));
    await sees(page, 'grader@3 is not clearly different from grader@1');
    await page.getByRole('radio', { name: 'All' }).click();
    await sees(page, 'Café');
  });

  it("show each of an eval's scorers, the field that differs, and no verdict after an outage", async () => {
    const model = await modelServer((system, row) =>
      row === '2' ? { status: 503 } : JSON.stringify({ why: 'So.', ok: system.startsWith('New') }),
    );
    const server = await startConsole({ model: 'openai/m', providers: { openai: model.config }, maxRetries: 0 });
    const output = { type: 'object', properties: { why: { type: 'string' }, ok: { type: 'boolean' } } };
    for (const template of ['Old', 'New']) await server.cuecard.prompts.save({ name: 'p', template, output });
    const data = ['1', '2'].map((input) => ({ input, expected: { ok: true } }));
    const { id } = await evaluate(server.cuecard, {
      versions: ['p@1', 'p@2'],
      data,
      scorers: { label: { minScore: 0.5 }, kind: () => true },
    });

    const page = await visit(server, { role: 'admin', path: `/evals/${id}?rows=all` });
    await sees(page, 'p@2 could not be compared with p@1 on kind');
    await sees(page, 'label: Differs in ok.');
    await sees(page, 'label: No score');
  });

  it('make a key that works, show it once, and revoke it', async () => {
    const server = await startConsole();
    const page = await visit(server, { role: 'admin', path: '/settings/keys' });
    await press(page, 'New key');
    await page.getByLabel('Whose is it?').fill('night shift');
    await press(page, 'Make the key');
    const secret = await page.getByLabel('Key', { exact: true }).inputValue();
    const status = async () =>
      (await fetch(`${server.url}/api/me`, { headers: { authorization: `Bearer ${secret}` } })).status;
    expect(await status()).toBe(200);
    await press(page, 'Done');
    await press(page, 'Revoke night shift');
    await press(page, 'Revoke the key');
    await sees(page, 'Revoked “night shift”');
    expect(await status()).toBe(401);
    await follow(page, 'Processes');
    await sees(page, 'Cuecard server');
  });
});
