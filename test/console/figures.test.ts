import { expect, it } from 'vitest';
import { runRecord } from '../support/runs.js';
import { describeInBrowser, PATIENCE, press, sees, startConsole, visit } from './browser.js';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

async function withRuns(runs: object[], versions = 1) {
  const server = await startConsole();
  for (let at = 0; at < versions; at++) await server.cuecard.prompts.save({ name: 'grader', template: `Grade ${at}.` });
  await server.cuecard.runs.write({ runs: runs.map(runRecord), feedback: [] });
  return server;
}

const ticks = (page) => page.locator('.recharts-xAxis-tick-labels text').allTextContents();

describeInBrowser('what the pages say', () => {
  it("puts runs on the viewer's days and hours, and leaves out those before the period", async () => {
    const midnight = Math.floor(Date.now() / DAY) * DAY - 3 * DAY;
    // Both are on one day in UTC, and on either side of midnight in Los Angeles.
    const times = [midnight + 6 * HOUR, midnight + 9 * HOUR];
    const tooOld = [Date.now() - 7 * DAY - 1, Date.now() - DAY - 1];
    const server = await withRuns([...times, tooOld[0]].map((createdAt) => ({ createdAt })));
    const timezoneId = 'America/Los_Angeles';
    const path = '/prompt/metrics?name=grader&period=';
    const page = await visit(server, { role: 'editor', path: `${path}7d`, timezoneId, locale: 'en-US' });
    const days = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', timeZone: timezoneId });
    await expect.poll(() => ticks(page), PATIENCE).toEqual(times.map(days.format));
    await sees(page, 'Version 1 · 2 runs');

    const runs = [tooOld[1], Date.now()].map((createdAt) => runRecord({ createdAt }));
    await server.cuecard.runs.write({ runs, feedback: [] });
    const india = await visit(server, {
      role: 'editor',
      path: `${path}1d`,
      timezoneId: 'Asia/Kolkata',
      locale: 'en-US',
    });
    await sees(india, /Version 1 · 1 run$/);
    await sees(india, /a day starts at 12:30/);
    await expect.poll(() => ticks(india), PATIENCE).toEqual([expect.stringMatching(/:30/)]);
    await expect(server.cuecard.runs.series('grader', { timeZone: 'Mars' })).rejects.toThrow(/not a time zone/);
  });

  it('keeps the live version among many newer ones', async () => {
    const server = await withRuns(
      [1, 2, 3, 4, 5, 6, 7].map((version) => ({ version })),
      7,
    );
    const page = await visit(server, { role: 'editor', path: '/prompt/metrics?name=grader' });
    await sees(page, 'Versions side by side');
    const columns = await page.getByRole('columnheader', { name: /^Version/ }).allTextContents();
    expect(columns).toEqual([1, 4, 5, 6, 7].map((version) => `Version ${version} · 1 run`));
  });

  it('does not blame an agent when the browser is offline', async () => {
    const server = await withRuns([]);
    await server.cuecard.agents.save({ id: 'one', name: 'One', defaultPromptTemplateId: 'grader' });
    const page = await visit(server, { role: 'editor', path: '/agents' });
    await sees(page, 'grader, version 1');
    await page.context().setOffline(true);
    await page.getByRole('searchbox', { name: 'Domain' }).fill('billing');
    await sees(page, 'This could not be checked');
  });

  it('shows a version filter for as long as it applies', async () => {
    const page = await visit(await withRuns([{}]), { role: 'editor', path: '/runs?prompt=grader&version=2' });
    await page.getByLabel('Prompt', { exact: true }).fill('');
    await page.waitForURL('/runs?version=2');
    await page.getByRole('searchbox', { name: 'Version' }).fill('');
    await sees(page, 'Thanks, fixed!');
  });

  it('runs the two versions that an eval shows, when the newest is live', async () => {
    const server = await withRuns([], 2);
    await server.cuecard.prompts.promote('grader', 2);
    const page = await visit(server, { role: 'admin', path: '/evals?new=1' });
    await page.getByLabel('Prompt', { exact: true }).fill('grader');
    await expect.poll(() => page.getByLabel('Compared with').inputValue(), PATIENCE).toBe('grader@1');
    expect(await page.getByLabel('Baseline').inputValue()).toBe('grader@2');
    const buffer = Buffer.from('input,expected\nHello,pass\n');
    await page.getByLabel('File of cases').setInputFiles({ name: 'cases.csv', mimeType: 'text/csv', buffer });
    await press(page, 'Run the eval');
    await sees(page, /grader@1 .* grader@2/);
  });
});
