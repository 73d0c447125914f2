import { expect, it, onTestFinished } from 'vitest';
import { startOpenAi } from '../support/providers/index.js';
import { describeInBrowser, navigate, press, sees, settled, startConsole, visit } from './browser.js';

const MARKUP = '<b class="planted">bold</b><img class="planted" src="x" onerror="alert(1)"> [a](b) &amp;';

describeInBrowser('markup in prompts and replies', () => {
  it('is only ever shown as text', async () => {
    const provider = await startOpenAi(() => `Reply ${MARKUP}`);
    onTestFinished(() => provider.close());
    const server = await startConsole({
      providers: { openai: provider.config },
      model: 'openai/gpt-test',
      review: { sample: 1 },
    });
    const { cuecard } = server;
    const name = '<i class="planted">name';
    const prompt = {
      name,
      template: `Rubric ${MARKUP}`,
      description: `About ${MARKUP}`,
      examples: [{ input: MARKUP, output: MARKUP }],
    };
    await cuecard.prompts.save(prompt, { note: `Note ${MARKUP}`, actor: name });
    await cuecard.agents.save({ id: 'agent', name: `Agent ${MARKUP}`, defaultPromptTemplateId: name });
    const run = await cuecard.run('agent', `Input ${MARKUP}`);
    await cuecard.flush();

    const query = new URLSearchParams({ name });
    const page = await visit(server, { role: 'admin' });
    const showsAsText = async (kind: string) => {
      await sees(page, `${kind} ${MARKUP}`);
      await settled(page);
      expect(await page.locator('.planted').count(), page.url()).toBe(0);
    };
    for (const [path, kind] of Object.entries({
      '/': 'About',
      [`/prompt?${query}`]: 'Rubric',
      [`/prompt/history?${query}`]: 'Rubric',
      '/agents': 'Agent',
      '/runs': 'Input',
      [`/runs/${run.id}`]: 'Reply',
      '/review': 'Reply',
      '/settings/log': 'Note',
    })) {
      await navigate(page, path);
      await showsAsText(kind);
    }

    await navigate(page, `/prompt/playground?${query}`);
    await page.getByRole('textbox', { name: 'Input' }).fill('Hello');
    await press(page, 'Run');
    await showsAsText('Reply');
  });
});
