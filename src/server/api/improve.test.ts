import { describe, expect, it, onTestFinished } from 'vitest';
import { modelServer } from '../../../test/support/evals.js';
import { tickets } from '../../../test/support/improve.js';
import { startTestServer } from '../../../test/support/server.js';

const request = { prompt: 'p', rows: tickets(100, 2), teacher: 'openai/teacher', budget: 300, maxExamples: 0 };

async function serve(onCall = () => {}) {
  const model = await modelServer(async (system, last) => {
    await onCall();
    if (system.startsWith('You improve')) return '```\nGo by the topic.\n```';
    return system === 'Old.' ? 'desk-0' : `desk-${/topic-(\d)/.exec(last)[1]}`;
  });
  const server = await startTestServer({ model: 'openai/m', providers: { openai: model.config } });
  onTestFinished(() => server.close());
  await server.cuecard.prompts.save({ name: 'p', template: 'Old.' });
  return { server, model };
}

describe('improving over the API', () => {
  it('plans for nothing, and refuses too few rows', async () => {
    const { server, model } = await serve();
    const plan = (more) => server.api('editor', 'POST', '/api/improve/plan', { ...request, ...more });
    expect((await plan()).body).toMatchObject({ ref: 'p@1', budget: 300, teacher: 'openai/teacher' });
    expect(await plan({ rows: tickets(9) })).toMatchObject({ status: 400, body: { error: { code: 'too_few_rows' } } });
    expect((await plan({ dataset: 'too' })).status).toBe(400);
    expect((await server.api('editor', 'POST', '/api/improve/run', { ...request, force: true })).status).toBe(403);
    expect(model.calls).toEqual([]);
  });

  it('streams its progress, and charges a client that left and came back only once', async () => {
    const leave = new AbortController();
    let calls = 0;
    const { server, model } = await serve(() => ++calls === 20 && leave.abort());
    const stream = async (signal) => {
      const headers = { authorization: `Bearer ${server.keys.editor}`, 'content-type': 'application/json' };
      const body = JSON.stringify(request);
      const response = await fetch(`${server.url}/api/improve/run/stream`, { method: 'POST', headers, body, signal });
      return [...(await response.text()).matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
    };
    await expect(stream(leave.signal)).rejects.toThrow();
    const events = await stream();

    expect([...new Set(events.map(({ type }) => type))]).toEqual(['plan', 'progress', 'done']);
    const { result } = events.at(-1);
    expect(result).toMatchObject({ verdict: 'better', version: 2, changes: [{ after: 'Go by the topic.' }] });
    expect(Math.min(result.reusedCalls, result.calls)).toBeGreaterThanOrEqual(20);
    expect(model.calls).toHaveLength(result.calls + result.reusedCalls);
    const { versions, labels } = await server.cuecard.prompts.get('p');
    expect([versions[1].createdBy, labels]).toEqual(['editor', { production: 1 }]);
  });
});
