import { describe, expect, it, onTestFinished } from 'vitest';
import { openForTest } from '../../test/support/engines.js';
import { modelServer, numberedRows } from '../../test/support/evals.js';
import { startTestServer } from '../../test/support/server.js';
import { evaluate } from '../index.js';

async function serve(answer = (system, row) => (system === 'New.' || row > 2 ? 'yes' : 'no')) {
  const model = await modelServer(answer);
  const options = { model: 'openai/m', providers: { openai: model.config } };
  const server = await startTestServer(options);
  onTestFinished(() => server.close());
  await server.cuecard.prompts.save({ name: 'p', template: 'Old.' });
  return { server, options, model };
}
const versions = ['p', { ref: 'mine', draft: { name: 'p', template: 'New.' } }];

describe('evals over the API', () => {
  it('take named scorers and columns', async () => {
    const { server } = await serve();
    const rows = [{ text: '1', want: 'YES' }];
    const scorers = { exact: { minScore: 1 }, loose: { ignoreCase: true } };
    const { body } = await server.api('editor', 'POST', '/api/evals/run', {
      versions,
      rows,
      input: 'text',
      expected: 'want',
      scorers,
    });
    expect(body.scorers).toMatchObject([
      { name: 'exact', minScore: 1, versions: [{ score: 0 }, { score: 0 }] },
      { name: 'loose', versions: [{ score: 0 }, { score: 1 }] },
    ]);
    expect((await server.api('editor', 'GET', `/api/evals/get?id=${body.id}`)).body).toEqual(body);
  });

  it('run on rows, and are then served', async () => {
    const { server } = await serve();
    const { body: report } = await server.api('editor', 'POST', '/api/evals/run', { versions, rows: numberedRows(4) });
    expect(report).toMatchObject({
      createdBy: 'editor',
      versions: [
        { ref: 'p', score: 0.5 },
        { ref: 'mine', score: 1 },
      ],
    });
    expect((await server.api('editor', 'GET', '/api/evals?prompt=p')).body.items).toEqual([report]);
    const flipped = await server.api('editor', 'GET', `/api/evals/rows?id=${report.id}&flipped=true`);
    expect(flipped.body.items.map(({ input }) => input)).toEqual(['1', '2']);
  });

  it("stream their progress, for a file's text", async () => {
    const { server } = await serve();
    const file = { name: 'a.csv', text: 'Input;Expected\n1;yes' };
    const { body } = await server.api('editor', 'POST', '/api/evals/run/stream', { versions, file });
    const events = [...body.matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));
    expect(events.slice(-2)).toMatchObject([
      { type: 'progress', done: 2, total: 2 },
      { type: 'done', report: { rowCount: 1 } },
    ]);
  });

  it.each([
    { data: 'cases.csv' },
    { rows: 'cases.csv' },
    { file: 'cases.csv' },
    { rows: numberedRows(1), scorer: 'score.js' },
    {},
  ])('take no path and no module: %j', async (fields) => {
    const { server } = await serve();
    for (const path of ['/api/evals/run', '/api/evals/run/stream']) {
      expect((await server.api('editor', 'POST', path, { versions, ...fields })).status).toBe(400);
    }
  });

  it.each(['/api/evals/run', '/api/evals/run/stream'])('stop when the client leaves %s, and resume', async (path) => {
    const leaving = new AbortController();
    const { server, model } = await serve((_, row) => {
      if (row !== '3' || leaving.signal.aborted) return 'yes';
      leaving.abort();
      return { fault: 'hang' };
    });
    const request = { versions: ['p'], rows: numberedRows(5), concurrency: 1 };
    const headers = { authorization: `Bearer ${server.keys.editor}` };
    const sent = fetch(server.url + path, {
      method: 'POST',
      headers,
      body: JSON.stringify(request),
      signal: leaving.signal,
    });
    await expect(sent.then((response) => response.text())).rejects.toThrow(/abort/);
    await model.calls[2].closed;
    expect((await server.api('editor', 'POST', '/api/evals/run', request)).body.resumed).toBe(2);
  });

  it('can run in a client, with the server as the store', async () => {
    const { server, options } = await serve();
    const client = await openForTest(server.url, { ...options, key: server.keys.editor, serverless: true });
    const { id } = await evaluate(client, { versions: ['p'], data: numberedRows(4) });
    expect((await server.cuecard.evals.rows(id)).items).toHaveLength(4);
    await client.close();
  });
});
