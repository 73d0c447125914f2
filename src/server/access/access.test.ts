import { readFileSync } from 'node:fs';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { startTestServer } from '../../../test/support/server.js';
import { eachSqlStore } from '../../../test/support/stores.js';
import { type RunningServer, startServer } from '../index.js';
import { KeyCache } from './key-cache.js';

const servers: RunningServer[] = [];
const started = async <Server extends RunningServer>(starting: Promise<Server>) => {
  servers.push(await starting);
  return starting;
};
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

const me = async ({ url }, headers) => (await fetch(`${url}/api/me`, { headers })).status;
const bearer = (secret) => ({ authorization: `Bearer ${secret}` });
const signIn = ({ url }, proof, headers = {}) =>
  fetch(`${url}/api/session`, { method: 'POST', headers, body: JSON.stringify(proof) });
const cookieOf = (response) => ({ cookie: response.headers.get('set-cookie').split(';')[0] });

eachSqlStore(({ kind, freshUrl, execute }) => {
  const replica = (url, options = {}) => started(startServer({ url, port: 0, logLevel: 'silent', ...options }));

  it('makes one first key between replicas that start together, shows it once, and keeps only its hash', async () => {
    const url = await freshUrl();
    const pair = await Promise.all([replica(url), replica(url)]);
    const made = pair.flatMap(({ firstKey }) => firstKey?.secret ?? []);
    expect(made).toHaveLength(1);
    for (const server of pair) expect(await me(server, bearer(made[0]))).toBe(200);
    expect((await replica(url)).firstKey).toBeUndefined();
    expect(JSON.stringify(await execute(url, 'select * from cuecard_keys'))).not.toContain(made[0]);
    if (kind === 'sqlite') expect(readFileSync(`${url}-wal`, 'latin1')).not.toContain(made[0]);
  });

  it('takes a chosen first key, and does not bring it back once it is revoked', async () => {
    const url = await freshUrl();
    const first = await replica(url, { adminKey: 'x' });
    expect(first.firstKey).toEqual({ signInLink: expect.stringContaining('/sign-in#token=') });
    expect(await me(first, bearer('x'))).toBe(200);
    await first.cuecard.keys.create({ name: 'spare', role: 'admin' });
    await first.cuecard.keys.revoke('spare');
    await expect(first.cuecard.keys.revoke('admin')).rejects.toMatchObject({ code: 'last_admin_key' });
    await first.cuecard.keys.revoke('admin', { force: true });
    const second = await replica(url, { adminKey: 'x' });
    expect(await me(second, bearer('x'))).toBe(401);
    expect(await me(second, bearer(second.firstKey.secret))).toBe(200);
  });

  it('ends a busy key, its session and its event stream on another replica', async () => {
    const url = await freshUrl();
    const [a, b] = [await replica(url), await replica(url)];
    const { id, secret } = await a.cuecard.keys.create({ name: 'laptop', role: 'editor' });
    const session = cookieOf(await signIn(a, { key: secret }));
    const events = await fetch(`${b.url}/api/catalog/events`, { headers: bearer(secret) });
    expect([await me(b, session), await me(b, bearer(secret))]).toEqual([200, 200]);

    await a.cuecard.keys.revoke(id);
    expect([await me(b, bearer(secret)), await me(b, session)]).toEqual([401, 401]);
    expect(await events.text()).toMatch(/event: error\ndata: .*"unauthorized"/);
  });

  it('lets one of two browsers use a sign-in link', async () => {
    const server = await replica(await freshUrl());
    const token = (await server.signInLink()).split('#token=')[1];
    expect(await me(server, { cookie: `cuecard_session=${token}` })).toBe(401);
    const replies = await Promise.all([signIn(server, { token }), signIn(server, { token })]);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 401]);
  });

  it('lists keys by page, keeps names apart, and frees a revoked name', async () => {
    const { keys } = (await replica(await freshUrl())).cuecard;
    await keys.create({ name: 'ci', role: 'app' });
    await expect(keys.create({ name: 'ci', role: 'app' })).rejects.toMatchObject({ code: 'key_exists' });
    await expect(keys.create({ name: 'x', role: 'root' })).rejects.toThrow('app, editor or admin');
    await expect(keys.revoke('nobody')).rejects.toMatchObject({ code: 'key_not_found' });
    await keys.revoke('ci', { actor: 'ops' });
    await keys.create({ name: 'ci', role: 'editor' });
    const page = await keys.list({ limit: 2 });
    expect(page.items).toMatchObject([{ role: 'editor' }, { role: 'app', revokedBy: 'ops' }]);
    expect(await keys.list({ cursor: page.next })).toMatchObject({ items: [{ name: 'admin' }], next: null });
  });
});

describe('a session', () => {
  it('is a cookie that scripts and other sites cannot use, and that signing out ends', async () => {
    const server = await started(startTestServer());
    const response = await signIn(server, { key: server.keys.editor });
    expect(await response.json()).toMatchObject({ name: 'editor', role: 'editor' });
    expect(response.headers.get('set-cookie')).toMatch(/^cuecard_session=\w+; .*HttpOnly; SameSite=Strict$/);
    const session = cookieOf(response);
    expect(session.cookie).not.toContain(server.keys.editor);
    expect((await fetch(`${server.url}/v1/models`, { headers: session })).status).toBe(401);
    await fetch(`${server.url}/api/session/end`, { method: 'POST', headers: session });
    expect(await me(server, session)).toBe(401);
  });

  it.each([
    [200, { origin: 'https://cue.example', 'sec-fetch-site': 'same-origin' }],
    [200, { origin: 'https://cue.example', 'x-forwarded-host': 'cue.example' }],
    [403, { origin: 'https://blog.cue.example', 'sec-fetch-site': 'same-site' }],
    [403, { 'sec-fetch-site': 'cross-site' }],
    [403, { origin: 'http://127.0.0.1:1' }],
    [403, { origin: 'null' }],
  ])('gets %i behind a proxy with %j', async (status, headers) => {
    const server = await started(startTestServer());
    const response = await signIn(server, { key: server.keys.app }, headers);
    expect(response.status).toBe(status);
    expect(/; Secure/.test(response.headers.get('set-cookie'))).toBe(status === 200);
  });
});

describe('limits', () => {
  it('stops guesses at a short key, and locks no strong key out', async () => {
    const server = await started(startTestServer({ adminKey: 'short', limits: { failedSignIns: 3 } }));
    const statuses = [];
    for (const key of ['a', 'a', 'a', 'a', 'b', 'c', 'd', 'short'])
      statuses.push((await signIn(server, { key })).status);
    expect(statuses).toEqual([401, 401, 401, 401, 401, 401, 429, 429]);
    expect(await me(server, bearer(server.keys.app))).toBe(200);
  });

  it('holds each key to its own rate', async () => {
    const server = await started(startTestServer({ limits: { requestsPerSecond: 2 } }));
    const replies = await Promise.all(Array.from({ length: 20 }, () => server.api('app', 'GET', '/api/me')));
    const refused = replies.find(({ status }) => status === 429);
    expect(refused.body.error).toMatchObject({ code: 'rate_limited', retryable: true });
    expect(refused.headers.get('retry-after')).toBe('1');
    expect((await server.api('editor', 'GET', '/api/me')).status).toBe(200);
  });
});

describe('the key cache, on a simulated store', () => {
  afterEach(() => vi.useRealTimers());

  it('answers from memory, holds a known key while the store is away, and asks again after', async () => {
    vi.useFakeTimers({ toFake: ['performance'] });
    const key = { id: 'key_1' };
    const findKey = vi.fn().mockResolvedValue(key);
    const cache = new KeyCache({ findKey });
    for (let count = 0; count < 100; count++) await cache.find('secret');
    expect(findKey).toHaveBeenCalledTimes(1);

    findKey.mockRejectedValue(new Error('away'));
    vi.advanceTimersByTime(60_000);
    expect(await cache.find('secret')).toBe(key);
    await expect(cache.find('unseen')).rejects.toThrow('away');

    findKey.mockResolvedValue(undefined);
    vi.advanceTimersByTime(60_000);
    expect(await cache.find('secret')).toBeUndefined();
  });
});
