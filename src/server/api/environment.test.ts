import { expect, it, onTestFinished } from 'vitest';
import { startTestServer } from '../../../test/support/server.js';

it("lets only an editor try a call in another environment, and never as that environment's traffic", async () => {
  const server = await startTestServer({ model: 'simulated' });
  onTestFinished(() => server.close());
  const { prompts, runs } = server.cuecard;
  for (const template of ['One', 'Two']) await prompts.save({ name: 'rubric', template });
  await prompts.promote('rubric', 2, { label: 'staging' });
  const call = { prompt: 'rubric', input: 'Hi', environment: 'staging', source: 'live' };

  expect((await server.api('app', 'POST', '/api/run', call)).status).toBe(403);
  expect((await server.api('editor', 'POST', '/api/run', call)).body.prompt.version).toBe(2);
  expect((await runs.list()).items).toMatchObject([{ environment: 'staging', source: 'playground' }]);
});
