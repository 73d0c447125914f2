import { request } from 'undici';
import { expect, it, onTestFinished } from 'vitest';
import { startTestServer } from '../../../test/support/server.js';
import { loadSchemas } from '../../contract/index.js';
import { API_ROUTES } from './index.js';

const ODD = [null, -1, 1e99, 0.5, true, '', 'a\0b', '\ud800', [], [null], {}, { toString: 1 }];
const PLAUSIBLE = { name: 'p', version: 1, id: '1', names: ['p'], agent: 'a', model: 'simulated', input: 'x' };

it('answers no value of any field of any route with a server error', { timeout: 120_000 }, async () => {
  const server = await startTestServer();
  onTestFinished(() => server.close());
  await server.cuecard.prompts.push({ prompts: [{ name: 'p', template: 'Hi' }], agents: [{ name: 'a' }] });

  const headers = { authorization: `Bearer ${server.keys.admin}` };
  const [statuses, failures] = [new Set(), []];
  for (const { method, path, operation } of API_ROUTES) {
    const names = Object.keys(operation.input(await loadSchemas()));
    const base = Object.fromEntries(Object.entries(PLAUSIBLE).filter(([name]) => names.includes(name)));
    for (const fields of names.flatMap((name) => ODD.map((value) => ({ ...base, [name]: value })))) {
      const query = Object.entries(fields).map(([name, value]) => [name, typeof value === 'object' ? '' : value]);
      const url = `${server.url}/api${path}`;
      // For thousands of requests, `fetch` would take longer than the server does.
      const { statusCode, body } = await (method === 'GET'
        ? request(`${url}?${new URLSearchParams(query)}`, { headers })
        : request(url, { method, headers, body: JSON.stringify(fields) }));
      await body.dump();
      statuses.add(statusCode);
      if (statusCode >= 500) failures.push(`${method} ${path} ${JSON.stringify(fields)}`);
    }
  }
  expect(failures).toEqual([]);
  expect([...statuses]).toEqual(expect.arrayContaining([200, 400, 404]));
});
