import { expect, it } from 'vitest';
import { closing } from '../../../test/support/closing.js';
import { failureOf } from '../../../test/support/engines.js';
import { startTestServer } from '../../../test/support/server.js';

it('shows no messages for a run that lacked a variable, and does not blame one that was sent', async () => {
  const { cuecard, api } = await closing(startTestServer());
  await cuecard.prompts.save({ name: 'p', template: '{{sent}} {{forgotten}}', model: 'simulated' });
  const { runId } = await failureOf(cuecard.run({ prompt: { id: 'p', variables: { sent: 1 } } }, 'x'));
  const { body } = await api('editor', 'GET', `/api/runs/messages?id=${runId}`);
  expect(body.error).toMatchObject({ code: 'content_not_kept', message: expect.stringContaining('before a model') });
});
