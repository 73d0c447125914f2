// Each starts a gateway in this process, in front of `baseURL`, and says how to call it.
import { once } from 'node:events';
import { Server } from 'node:http';
import { join } from 'node:path';
import { scratch } from '../../harness/scratch.js';
import { API_KEY, PROMPT } from './work.js';

export async function startCuecard(baseURL, work) {
  const { startServer } = await import('cuecard/server');
  const folder = scratch();
  const providers = { [work.provider]: { baseURL, apiKey: API_KEY } };
  const { url, cuecard } = await startServer({ url: join(folder, 'bench.db'), port: 0, logLevel: 'error', providers });
  await cuecard.prompts.save(PROMPT);
  const { secret } = await cuecard.keys.create({ name: 'bench', role: 'app' });
  return { url, headers: { authorization: `Bearer ${secret}` }, body: work.own, cuecard };
}

export async function startPortkey(baseURL, work) {
  // It has no option for its address, and would listen on every interface.
  const { listen } = Server.prototype;
  const listening = new Promise((resolve) => {
    Server.prototype.listen = function () {
      return listen.call(this, 0, '127.0.0.1', () => resolve(this.address().port));
    };
  });
  process.argv.push('--headless');
  process.env.NODE_ENV = 'production';
  process.stdout.write = console.clear = () => true;
  await import('@portkey-ai/gateway/build/start-server.js');
  // Its handlers would swallow a failed check, and leave the benchmark waiting.
  process.removeAllListeners('uncaughtException').removeAllListeners('unhandledRejection');
  const headers = {
    authorization: `Bearer ${API_KEY}`,
    'x-portkey-provider': work.provider,
    'x-portkey-custom-host': baseURL,
  };
  return { url: `http://127.0.0.1:${await listening}`, headers, body: work.expanded };
}

/** Hono and undici with nothing between them: the bytes go through unread. */
export async function startLimit(baseURL, work) {
  const [{ Hono }, { serve }, { request }] = await Promise.all([
    import('hono'),
    import('@hono/node-server'),
    import('undici'),
  ]);
  const headers = { authorization: `Bearer ${API_KEY}`, 'content-type': 'application/json' };
  const app = new Hono().post(work.path, async (c) => {
    const reply = await request(new URL(work.path, baseURL), { method: 'POST', headers, body: await c.req.text() });
    return c.body(await reply.body.text(), 200, { 'content-type': reply.headers['content-type'] });
  });
  const server = serve({ fetch: app.fetch, port: 0, hostname: '127.0.0.1' });
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, headers, body: work.expanded };
}
