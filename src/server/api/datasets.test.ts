import { expect, it } from 'vitest';
import { closing } from '../../../test/support/closing.js';
import { startTestServer } from '../../../test/support/server.js';

it("fills, evaluates and writes out a dataset under the key's name, and takes no path", async () => {
  const { api, cuecard } = await closing(startTestServer());
  await cuecard.prompts.save({ name: 'p', template: 'Answer.', model: 'simulated' });
  const add = (fields) => api('editor', 'POST', '/api/datasets/add', { name: 'd', actor: 'someone', ...fields });

  expect((await add({ file: { text: 'input,expected\na,A\n' } })).body).toMatchObject({ revision: 1, added: 1 });
  expect((await add({ file: 'cases.csv' })).body.error.message).toBe('file must be an object.');
  expect((await api('editor', 'GET', '/api/datasets/get?name=d@1')).body.createdBy).toBe('editor');
  const report = await api('editor', 'POST', '/api/evals/run', { versions: ['p'], dataset: 'd' });
  expect(report.body.dataset).toEqual({ name: 'd', revision: 1 });
  expect((await add({ runs: { source: 'eval' } })).body.added).toBe(1);
  const file = await api('editor', 'GET', '/api/datasets/export?name=d&format=csv');
  expect(file.body).toMatchObject({ name: 'd@2.csv', rowCount: 2 });
});
