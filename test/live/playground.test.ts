import { expect, it } from 'vitest';
import { appendInstructions, describeInBrowser, press, sees, startConsole, visit } from '../console/browser.js';
import { ADA, models, providers, savePrompts } from './support.js';

describeInBrowser('the playground', () => {
  it.each(models)(
    'shows what %s answers to a draft and to the live version, and records both as trials',
    async (model) => {
      const server = await startConsole({ model, providers });
      const { runs } = server.cuecard;
      await savePrompts(server.cuecard);
      const page = await visit(server, { role: 'editor', path: '/prompt/playground?name=person&with=1' });
      await appendInstructions(page, ' Give the name and the age.');
      await page.getByRole('textbox', { name: 'Input' }).fill(ADA);
      await press(page, 'Run');

      for (const name of ['Reply of your draft', 'Reply of version 1']) {
        const reply = page.getByRole('region', { name });
        await sees(reply, /[1-9]\d* in, [1-9]\d* out/);
        expect(await reply.innerText()).toMatch(/Ada[\s\S]*36/);
      }
      const trial = { source: 'playground', simulated: false, model, content: { output: { name: 'Ada', age: 36 } } };
      await expect.poll(async () => (await runs.list()).items).toMatchObject([trial, trial]);
      expect((await runs.stats('person')).versions).toEqual([]);
    },
  );
});
