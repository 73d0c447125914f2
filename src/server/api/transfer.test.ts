import { expect, it, onTestFinished } from 'vitest';
import { startGateway } from '../../../test/support/gateway.js';
import { startTestServer } from '../../../test/support/server.js';

it('imports by content only, and lets no editor change what is live', async () => {
  const { api, close } = await startTestServer();
  onTestFinished(close);
  const importing = (role, files) => api(role, 'POST', '/api/import', { files });

  expect((await importing('editor', [{ name: 'a.md', text: 'A' }])).body.prompts).toMatchObject([
    { name: 'a', labels: [] },
  ]);
  expect((await importing('admin', [{ name: 'b.md', text: 'B' }])).body.prompts).toMatchObject([
    { labels: ['production'] },
  ]);
  expect((await importing('admin', [import.meta.filename])).status).toBe(400);
  expect((await importing('editor', [{ name: 'c.json', text: '7' }])).body.error.failures).toMatchObject([
    { path: 'c.json' },
  ]);
  expect((await api('editor', 'POST', '/api/restore')).status).toBe(403);
  expect((await api('app', 'GET', '/api/export')).status).toBe(403);
});

it("answers an old call to one of OpenAI's hosted prompts, once that is imported", async () => {
  const { call, openai, cuecard } = await startGateway(['Ciao']);
  const versions = ['2', '5'].map((version) => ({
    version,
    messages: [{ role: 'developer', content: `Guide ${version} to {{city}}.` }],
    config: { model: 'gpt-5.6', max_output_tokens: 50, text: { verbosity: 'low' } },
  }));
  const file = { openai_prompt_id: 'pmpt_123', production_version: '2', versions };
  await cuecard.import([{ name: 'prompts.json', text: JSON.stringify(file) }]);

  for (const version of [undefined, '5']) {
    await call('/responses', { prompt: { id: 'pmpt_123', version, variables: { city: 'Rome' } }, input: 'Hi' });
  }
  expect(openai.calls.map(({ body }) => body)).toMatchObject([
    { model: 'gpt-5.6', instructions: 'Guide 2 to Rome.', max_output_tokens: 50, text: { verbosity: 'low' } },
    { instructions: 'Guide 5 to Rome.' },
  ]);
});
