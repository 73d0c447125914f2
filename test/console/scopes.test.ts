import type { Page } from 'playwright-core';
import { expect, it } from 'vitest';
import { agent } from '../../src/index.js';
import { describeInBrowser, dialogOf, follow, PATIENCE, press, sees, startConsole, visit } from './browser.js';

describeInBrowser('tenants and tags', () => {
  it('show in bindings and filter runs, and the front page counts generic calls', async () => {
    const server = await startConsole();
    const { cuecard } = server;
    await cuecard.prompts.save({ name: 'rubric', template: 'Grade.', bind: { agentId: 'judge', tenant: 'acme' } });
    const judge = agent({ name: 'judge', model: 'simulated' });
    await cuecard.run(judge, 'First', { tenant: 'acme', tags: { feature: 'export' } });
    await cuecard.run(judge, 'Second', { tenant: 'globex', tags: { feature: 'export' } });
    await cuecard.forEnvironment('staging').run(judge, 'Third', { tenant: 'acme' });

    const page = await visit(server, { role: 'admin', path: '/' });
    await sees(page, '1 call got the generic prompt');
    await sees(page.getByRole('row', { name: /rubric/ }), 'acme');

    await page.goto('/runs');
    const inputs = async () => (await page.locator('tbody').innerText()).match(/First|Second|Third/g);
    await expect.poll(inputs, PATIENCE).toEqual(['Second', 'First']);
    await switchTo(page, 'production', 'acme');
    await expect.poll(inputs, PATIENCE).toEqual(['First']);
    await press(page, 'Back to all of production');
    await page.getByRole('searchbox', { name: 'Tag' }).fill('feature=export');
    await expect.poll(inputs, PATIENCE).toEqual(['Second', 'First']);
    await page.goto('/runs?environment=staging');
    await expect.poll(inputs, PATIENCE).toEqual(['Third']);
  });
});

async function switchTo(page: Page, environment: string, tenant = '') {
  await press(page, /^Switch environment or tenant/);
  await dialogOf(page).getByLabel('Environment').selectOption(environment);
  await dialogOf(page).getByLabel('Tenant').fill(tenant);
  await press(page, 'Switch');
}

describeInBrowser('an environment', () => {
  it('is followed by what is live, metrics, review and agents, and takes releases of its own', async () => {
    const server = await startConsole();
    const { prompts, agents, runs, flush, forEnvironment } = server.cuecard;
    for (const template of ['One', 'Two', 'Three'])
      await prompts.save({ name: 'rubric', template, bind: { agentType: 'judge' } });
    await prompts.promote('rubric', 2, { label: 'staging' });
    await agents.save({ name: 'trainee', type: 'judge' }, { label: 'staging' });
    for (const tenant of ['acme', 'acme', 'acme', 'globex'])
      await forEnvironment('staging').run('trainee', `From ${tenant}`, { tenant });
    await flush();
    const [newest] = (await runs.list()).items;
    await runs.review(newest.id, { verdict: 'pending' });

    const page = await visit(server, { role: 'editor', path: '/review' });
    await sees(page, 'Nothing to review');
    await switchTo(page, 'staging');
    await sees(page, 'From globex');
    await switchTo(page, 'staging', 'acme');
    await sees(page, 'Nothing to review');
    await follow(page, 'Agents');
    await sees(page, 'rubric, version 2');
    await follow(page, 'Prompts');
    await sees(page.getByRole('row', { name: /rubric/ }), 'v2');
    await follow(page, 'rubric');
    await sees(page, 'v2 is live in staging');
    await follow(page, 'Metrics');
    await sees(page.getByRole('table'), 'Version 2 · 3 runs');
    expect(page.url()).toContain('environment=staging&tenant=acme');

    await press(page, 'Release v3 to staging');
    await sees(page.getByRole('list', { name: 'Callers' }), 'From rubric v2 to rubric v3');
    await press(page, 'Make it live in staging');
    await sees(page, 'v3 is live in staging');
    await press(page, 'Roll back');
    await press(dialogOf(page), 'Roll back');
    await sees(page, 'v2 is live in staging');
    expect((await prompts.get('rubric')).labels).toEqual({ production: 1, staging: 2 });
    await press(page, 'Back to all of production');
    await sees(page, /^v1 is live$/);
  });

  it('loses a label that its callers need only when an admin goes ahead', async () => {
    const server = await startConsole();
    const { prompts, run, flush } = server.cuecard;
    for (const template of ['One', 'Two']) await prompts.save({ name: 'rubric', template, model: 'simulated' });
    await prompts.promote('rubric', 2, { label: 'staging' });
    await run({ prompt: { id: 'rubric', label: 'staging' } }, 'Hi');
    await flush();

    const page = await visit(server, { role: 'admin', path: '/prompt/history?name=rubric' });
    await press(page, 'More for version 2');
    await page.getByRole('menuitem', { name: 'Remove “staging”' }).click();
    await sees(dialogOf(page), 'prompt rubric@staging');
    expect((await prompts.get('rubric')).labels.staging).toBe(2);
    await press(page, 'Go ahead anyway');
    await expect.poll(async () => (await prompts.get('rubric')).labels, PATIENCE).toEqual({ production: 1 });
  });
});
