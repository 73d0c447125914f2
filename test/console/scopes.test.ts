import { expect, it } from 'vitest';
import { agent } from '../../src/index.js';
import { describeInBrowser, PATIENCE, sees, startConsole, visit } from './browser.js';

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
    await page.getByRole('searchbox', { name: 'Tenant' }).fill('acme');
    await expect.poll(inputs, PATIENCE).toEqual(['Third', 'First']);
    await page.getByRole('searchbox', { name: 'Tag' }).fill('feature=export');
    await expect.poll(inputs, PATIENCE).toEqual(['First']);
    await page.goto('/runs?environment=staging');
    await expect.poll(inputs, PATIENCE).toEqual(['Third']);
  });
});
