import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { runRecord } from '../support/runs.js';
import { describeInBrowser, follow, PATIENCE, press, sees, startConsole, visit } from './browser.js';

describeInBrowser('costs and sessions', () => {
  it('total by tenant and tag, with other sources and unpriced runs apart, and save as CSV', async () => {
    const server = await startConsole();
    const records = [
      { tenant: '=acme', cost: 1234.5, tags: { feature: 'export' } },
      { tenant: 'globex' },
      { source: 'judge', name: 'polite', cost: 7 },
    ];
    await server.cuecard.runs.write({ runs: records.map(runRecord) });
    const page = await visit(server, { role: 'editor' });
    await follow(page, 'Costs');
    await sees(page, '1 unpriced run');
    const rows = async () =>
      (await page.locator('tbody tr').allInnerTexts()).map((row) => row.split('\t', 2).join(' '));

    await page.getByLabel('Group by').selectOption('tenant');
    await expect.poll(rows, PATIENCE).toEqual(['=acme $1,234.50', 'globex Unknown']);
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download CSV')]);
    expect(readFileSync(await download.path(), 'utf8')).toMatch(/^\ufeff"tenant".*\r\n"'=acme","live",1,1234.5,0,/);

    await page.getByLabel('Group by').selectOption('tag');
    await page.getByRole('searchbox', { name: 'Tag’s name' }).fill('feature');
    await expect.poll(rows, PATIENCE).toEqual(['export $1,234.50', 'None Unknown']);
    await page.getByLabel('Source').selectOption('judge');
    await expect.poll(rows, PATIENCE).toEqual(['None $7.00']);
  });

  it('lead from a search for some words to the conversation that they are in', async () => {
    const server = await startConsole();
    const history = [
      { role: 'user', content: 'Hello' },
      { role: 'assistant', content: 'Hi' },
    ];
    const contents = [
      { input: 'Hello', output: 'Hi' },
      { history, input: 'My <b>Überweisung</b>?', output: 'Sent' },
    ];
    const runs = contents.map((content, at) =>
      runRecord({ sessionId: 'a/../b', version: at + 1, cost: 0.25, content: { variables: {}, ...content } }),
    );
    const feedback = [{ runId: runs[1].id, metric: 'helpful', value: 1, createdAt: Date.now() }];
    await server.cuecard.runs.write({ runs, feedback });

    const page = await visit(server, { role: 'editor', path: '/runs' });
    await page.getByRole('searchbox', { name: 'Text' }).fill('überweisung');
    await expect.poll(() => page.locator('tbody tr').count(), PATIENCE).toBe(1);
    await follow(page, /Überweisung/);
    await follow(page, 'a/../b');
    for (const text of ['grader v2', 'helpful 1', '$0.5']) await sees(page, text);
    expect(await page.locator('.message .verbatim').allInnerTexts()).toEqual([
      'Hello',
      'Hi',
      contents[1].input,
      'Sent',
    ]);
  });
});
