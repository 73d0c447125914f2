import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it, onTestFinished } from 'vitest';
import { closing } from '../../../test/support/closing.js';
import { failureOf, openForTest } from '../../../test/support/engines.js';
import { folderWith } from '../../../test/support/folder-with.js';
import { startTestServer } from '../../../test/support/server.js';
import { renderAgain } from '../../engine/index.js';

it('shows no messages for a run that lacked a variable, and does not blame one that was sent', async () => {
  const { cuecard, api } = await closing(startTestServer());
  await cuecard.prompts.save({ name: 'p', template: '{{sent}} {{forgotten}}', model: 'simulated' });
  const { runId } = await failureOf(cuecard.run({ prompt: { id: 'p', variables: { sent: 1 } } }, 'x'));
  const { body } = await api('editor', 'GET', `/api/runs/messages?id=${runId}`);
  expect(body.error).toMatchObject({ code: 'content_not_kept', message: expect.stringContaining('before a model') });
});

it('shows no messages once SQL has put other text under the number of the version that ran', async () => {
  const file = join(folderWith(), 'store.db');
  const cuecard = await openForTest(file, { model: 'simulated' });
  const db = new Sqlite(file);
  onTestFinished(() => void db.close());
  const seed = (text: string) => {
    db.exec(`delete from prompt_templates;
      insert into prompt_templates (prompt_template_id, name, system_prompt) values ('p1', 'p', '${text}')`);
    return cuecard.refresh();
  };
  await seed('Old');
  const run = await cuecard.runs.get((await cuecard.run({ prompt: { id: 'p' } }, 'x')).id);
  await seed('New');
  await expect(renderAgain(cuecard, run)).rejects.toMatchObject({ code: 'content_not_kept' });
  await seed('Old');
  expect((await renderAgain(cuecard, run))[0].content).toBe('Old');
});
