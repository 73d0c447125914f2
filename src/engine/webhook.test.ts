import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { eachSqlStore } from '../../test/support/stores.js';
import { createWebhook } from './webhook.js';

const KEY = Buffer.from('a key of thirty-two bytes, or so');
const secret = `whsec_${KEY.toString('base64')}`;

/** A loopback receiver that answers with `statuses` in turn, and then with 204. */
async function receiver(statuses = []) {
  const received = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    received.push({ headers: request.headers, body, ...JSON.parse(body) });
    response.writeHead(statuses.shift() ?? 204, { location: '/elsewhere', connection: 'close' }).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}/hook/token`, received };
}

async function withVersions(store) {
  for (const template of ['One', 'Two', 'Three']) await store.prompts.save({ name: 'grader', template });
  // What is logged in the millisecond that a webhook is made counts as new.
  await sleep(2);
  return store;
}

const skipAhead = (ms) => vi.setSystemTime(Date.now() + ms);
afterEach(() => vi.useRealTimers());

eachSqlStore(({ open, freshUrl }) => {
  it('signs and sends new releases and rollout events, in order', async () => {
    const store = await withVersions(await open());
    const { url, received } = await receiver();
    const webhook = createWebhook(store, { url, secret });
    await store.prompts.save({ name: 'grader', template: 'Four' });
    await store.rollouts.start('grader', { version: 2, metric: 'correct' });
    await store.rollouts.stop('grader');
    await store.prompts.promote('grader', 2);
    await webhook.deliver();
    await webhook.deliver();

    expect(received.map(({ type }) => type)).toEqual(['rollout.start', 'rollout.stop', 'release.promote']);
    const { headers, body, data } = received[2];
    expect(data).toMatchObject({ name: 'grader', label: 'production', version: 2, previous: 1 });
    const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
    expect(headers['webhook-signature']).toBe(`v1,${createHmac('sha256', KEY).update(signed).digest('base64')}`);
    expect(Number(headers['webhook-timestamp'])).toBeCloseTo(Date.now() / 1000, -2);
  });

  it('sends each entry once among several processes', async () => {
    const address = await freshUrl();
    const stores = [await withVersions(await open(address)), await open(address), await open(address)];
    const { url, received } = await receiver();
    const webhooks = stores.map((store) => createWebhook(store, { url, secret }));
    for (const version of [2, 3, 1]) await stores[0].prompts.promote('grader', version);
    await Promise.all(webhooks.map((webhook) => webhook.deliver()));
    expect(received.map(({ data }) => data.version)).toEqual([2, 3, 1]);
  });

  it('backs off, follows no redirect, and resumes after a restart with the same id', async () => {
    const address = await freshUrl();
    const store = await withVersions(await open(address));
    const { url, received } = await receiver([307]);
    const errors = [];
    vi.useFakeTimers({ toFake: ['Date'] });
    const webhook = createWebhook(store, { url, secret, onError: (error) => errors.push(error) });
    await store.prompts.promote('grader', 2);
    await store.prompts.promote('grader', 3);
    await webhook.deliver();
    await webhook.deliver();
    await store.close();
    expect(received).toHaveLength(1);
    expect(errors).toMatchObject([{ code: 'webhook_failed', message: expect.stringContaining('307') }]);
    expect(errors[0].message).not.toContain('token');

    skipAhead(1001);
    await createWebhook(await open(address), { url, secret }).deliver();
    expect(received.map(({ data }) => data.version)).toEqual([2, 2, 3]);
    expect(received[1].headers['webhook-id']).toBe(received[0].headers['webhook-id']);
  });

  it('retries by itself', async () => {
    const store = await withVersions(await open());
    const { url, received } = await receiver([500]);
    const webhook = createWebhook(store, { url, secret });
    await store.prompts.promote('grader', 2);
    await webhook.deliver();
    await expect.poll(() => received.length).toBe(2);
  });

  it('takes over from a process that died while sending', async () => {
    const store = await withVersions(await open());
    const claim = () => store.outbox.claim('endpoint', { since: 0, leaseMs: 60_000 });
    const dead = await claim();
    expect((await claim()).state).toBe('busy');
    skipAhead(60_001);
    expect(await claim()).toMatchObject({ id: dead.id, attempt: 2 });
    await store.outbox.release('endpoint', { lease: dead.lease });
    expect((await claim()).state).toBe('busy');
  });

  it('refuses a bad url or a bad secret at once', async () => {
    const store = await open();
    expect(() => createWebhook(store, { url: 'not a url', secret })).toThrow(/url/);
    expect(() => createWebhook(store, { url: 'http://127.0.0.1/', secret: 'whsec_' })).toThrow(/secret/);
    expect(() => createWebhook(store, { url: 'http://127.0.0.1/', secret: 'my secret!' })).toThrow(/base64/);
  });
});
