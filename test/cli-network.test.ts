import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { project, spawnCli, startCli } from './support/cli.js';
import { serveWith } from './support/gateway.js';

test('the command line reaches a provider through HTTPS_PROXY, unless NO_PROXY names it', async () => {
  const tunnels = [];
  const proxy = createServer().listen(0, '127.0.0.1');
  proxy.on('connect', ({ url }, socket) => {
    tunnels.push(url);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  const provider = new URL(await serveWith(() => {})).host;
  const env = {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
    CUECARD_COMPATIBLE_BASE_URL: `https://${provider}`,
  };
  const { dir } = project({ 'p.prompt': 'Help.' });
  const run = (more) =>
    spawnCli(['run', 'p.prompt', 'Hi', '--model', 'compatible/m'], { cwd: dir, env: { ...env, ...more } });

  await run({ NO_PROXY: '127.0.0.1' });
  expect(tunnels).toEqual([]);
  await run();
  expect(new Set(tunnels)).toEqual(new Set([provider]));
});

test('`serve --timeout` limits a call through the gateway', async () => {
  const key = 'a-key-for-this-test-0123456789abcdef';
  const env = { CUECARD_COMPATIBLE_BASE_URL: await serveWith(() => {}), CUECARD_ADMIN_KEY: key };
  const { child } = startCli(['serve', '--port', '0', '--timeout', '1s', '--json'], { cwd: project().dir, env });
  const { url } = JSON.parse(String(await once(child.stdout, 'data')));
  const body = JSON.stringify({ model: 'compatible/m', messages: [{ role: 'user', content: 'Hi' }] });
  const reply = await fetch(`${url}/v1/chat/completions`, {
    method: 'POST',
    body,
    headers: { authorization: `Bearer ${key}` },
  });
  expect([reply.status, (await reply.json()).error.message]).toEqual([504, expect.stringContaining('1000 ms')]);
});

test('`serve --redact` covers the calls and the corrections that come over HTTP', async () => {
  const key = 'a-key-for-this-test-0123456789abcdef';
  const { dir } = project({ 'redact.mjs': "export default (text) => text.replace(/\\d{16}/g, '[card]');" });
  const args = ['serve', '--port', '0', '--redact', 'redact.mjs', '--json'];
  const { child } = startCli(args, { cwd: dir, env: { CUECARD_ADMIN_KEY: key } });
  const { url } = JSON.parse(String(await once(child.stdout, 'data')));
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  const api = async (path, body) =>
    (await fetch(`${url}/api/${path}`, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) })).json();

  await api('prompts/save', { prompt: { name: 'p', template: 'Help.' } });
  const { id } = await api('run', { prompt: 'p', model: 'simulated', input: 'Pay with 1111222233334444' });
  await api('runs/review', { id, verdict: 'corrected', correction: 'Paid with 5555666677778888' });
  expect(await api(`runs/get?id=${id}`)).toMatchObject({
    content: { input: 'Pay with [card]' },
    review: { correction: 'Paid with [card]' },
  });
});
