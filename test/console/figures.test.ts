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
    await expect.poll(() => ticks(india), PATIENCE).toEqual([expect.stringMatching(/:00/)]);
    await expect(server.cuecard.runs.series('grader', { timeZone: 'Mars' })).rejects.toThrow(/not a time zone/);
  });

  it('starts a day in Kolkata at its midnight', async () => {
    const midnight = Math.floor(Date.now() / DAY) * DAY - 3 * DAY + 18.5 * HOUR;
    const times = [midnight - 1, midnight];
    const server = await withRuns(times.map((createdAt) => ({ createdAt })));
    const timezoneId = 'Asia/Kolkata';
    const page = await visit(server, {
      role: 'editor',
      path: '/prompt/metrics?name=grader',
      timezoneId,
      locale: 'en-US',
    });
    const days = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', timeZone: timezoneId });
    await expect.poll(() => ticks(page), PATIENCE).toEqual(times.map(days.format));
  });

  it('draws equal costs level, and ends an axis of shares at 100%', async () => {
    // Three of these sum to a little more than three times one.
    const server = await withRuns([1, 2, 2, 2].map((days) => ({ createdAt: Date.now() - days * DAY, cost: 0.1 })));
    const page = await visit(server, { role: 'editor', path: '/prompt/metrics?name=grader&metric=valid' });
    const labels = () => page.locator('.recharts-yAxis-tick-labels text').allTextContents();
    await expect.poll(async () => (await labels()).at(-1), PATIENCE).toBe('100%');
    await page.getByLabel('Metric', { exact: true }).selectOption('cost');
    await expect.poll(labels, PATIENCE).toContain('$0.1');
    const dots = page.locator('.recharts-line-dot');
    await dots.nth(1).waitFor();
    const heights = await dots.evaluateAll((all) => all.map((dot) => Number(dot.getAttribute('cy'))));
    expect(heights).toEqual([heights[0], expect.closeTo(heights[0])]);
  });

  it('keeps the live version among many newer ones, and lets others be chosen', async () => {
    const server = await withRuns(
      [1, 2, 3, 4, 5, 6, 7].map((version) => ({ version })),
      7,
    );
    const page = await visit(server, { role: 'editor', path: '/prompt/metrics?name=grader' });
    await sees(page, 'Versions side by side');
    const columns = () => page.getByRole('columnheader', { name: /^Version/ }).allTextContents();
    const titles = (versions) => versions.map((version) => `Version ${version} · 1 run`);
    expect(await columns()).toEqual(titles([1, 4, 5, 6, 7]));
    await press(page, 'Leave out v6');
    await page.getByLabel('Add a version').selectOption('v2');
    await expect.poll(columns, PATIENCE).toEqual(titles([1, 2, 4, 5, 7]));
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
    await page.getByLabel('File of rows').setInputFiles({ name: 'cases.csv', mimeType: 'text/csv', buffer });
    await press(page, 'Run the eval');
    await sees(page, /grader@1 .* grader@2/);
  });
});
