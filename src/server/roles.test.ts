import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startTestServer, type TestServer } from '../../test/support/server.js';
import { liveVersion } from '../catalog/index.js';
import { API_ROUTES } from './api/index.js';
import { createApp } from './app.js';
import { DEFAULT_LIMITS } from './limits.js';

const LADDER = ['anyone', 'app', 'editor', 'admin'] as const;

/** The least role for each route outside the gateway, written apart from the code that it checks. */
const ROLES = {
  anyone: 'GET /healthz, GET /readyz, GET /*, GET /api/openapi.json, POST /api/session, POST /api/session/end',
  app: `GET /mcp, POST /mcp, GET /metrics, GET /api/me, GET /api/identity, GET /api/catalog, POST /api/catalog/updates,
    GET /api/catalog/events, POST /api/processes/report,
    POST /api/processes/leave, GET /api/prompts, GET /api/prompts/get, GET /api/prompts/diff, GET /api/prompts/file,
    GET /api/prompts/pull, GET /api/prompts/types, POST /api/prompts/check, GET /api/agents, GET /api/agents/get,
    POST /api/render, POST /api/explain, POST /api/run, POST /api/run/stream, POST /api/feedback, POST /api/runs,
    POST /api/rollouts/decide`,
  editor: `POST /api/prompts/save, POST /api/prompts/push, POST /api/prompts/promote, POST /api/prompts/rollback,
    POST /api/prompts/remove-label, GET /api/prompts/preview-promotion, GET /api/release-requests,
    GET /api/prompts/preview-rollback, POST /api/prompts/pin,
    POST /api/release-requests, GET /api/log, GET /api/runs, GET /api/runs/get, GET /api/runs/messages,
    GET /api/prompts/includers, POST /api/prompts/update-includers, POST /api/agents/preview-change, GET /api/scopes,
    GET /api/stats/generic, GET /api/costs, GET /api/runs/session,
    POST /api/runs/review, GET /api/stats, GET /api/stats/series, POST /api/stats/health, GET /api/rollouts,
    GET /api/rollouts/status, GET /api/rollouts/pairs, POST /api/rollouts/prefer,
    GET /api/processes, GET /api/evals, GET /api/evals/get, GET /api/evals/rows,
    POST /api/improve/plan, POST /api/improve/run, POST /api/improve/run/stream,
    POST /api/evals/run, POST /api/evals/run/stream, POST /api/evals/rows, POST /api/evals, POST /api/evals/answers,
    POST /api/evals/answers/find, POST /api/evals/answers/drop, POST /api/import, GET /api/export,
    GET /api/datasets, GET /api/datasets/get, GET /api/datasets/revisions, GET /api/datasets/rows,
    GET /api/datasets/export, POST /api/datasets/add, POST /api/datasets/rows, POST /api/datasets/rows/remove,
    POST /api/datasets/revert, GET /api/scorers/disagreements,
    GET /api/scorers, GET /api/scorers/get, POST /api/scorers/request-reviews, GET /api/queues/pending,
    POST /api/queues/claim, POST /api/queues/renew, POST /api/queues/finish, POST /api/queues/release,
    POST /api/queues/report`,
  admin: `POST /api/prompts/activate, POST /api/prompts/deactivate, POST /api/releases/rollback,
    POST /api/release-requests/approve, POST /api/release-requests/decline, POST /api/agents/save,
    POST /api/agents/remove, POST /api/runs/prune, POST /api/runs/erase, POST /api/rollouts/start,
    POST /api/rollouts/share, POST /api/rollouts/stop, GET /api/keys, POST /api/keys, POST /api/keys/revoke,
    POST /api/scorers/save, POST /api/scorers/remove, POST /api/evals/remove, POST /api/datasets/remove, POST /api/restore`,
};

const leastRole = (route: string) =>
  route.includes(' /v1/') ? 'app' : LADDER.find((role) => ROLES[role].split(/,\s+/).includes(route));

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer();
});
afterAll(() => server.close());

describe('every route', () => {
  /** From the app itself, so that a new route cannot escape. */
  function routes() {
    const services = { cuecard: server.cuecard, limits: DEFAULT_LIMITS, closing: AbortSignal.abort() };
    const app = createApp(services, { consoleDir: '' });
    const consolePage = { method: 'GET', path: '/*' };
    const all = [
      consolePage,
      ...app.routes,
      ...API_ROUTES.map(({ method, path }) => ({ method, path: `/api${path}` })),
    ];
    const middleware = ['ALL /*', 'ALL /v1/*', 'ALL /api/*'];
    return [...new Set(all.map(({ method, path }) => `${method} ${path}`))].filter(
      (route) => !middleware.includes(route),
    );
  }

  async function statusOf(route: string, headers: Record<string, string>) {
    const [method, path] = route.split(' ');
    const body =
      method === 'POST' ? JSON.stringify(path === '/api/session' ? { key: server.keys.app } : {}) : undefined;
    const response = await fetch(server.url + path.replace(/:\w+(\{.*\})?|\*/g, 'x'), { method, headers, body });
    await response.body?.cancel();
    return response.status;
  }

  it('has a stated role', () => {
    expect(routes().filter((route) => !leastRole(route))).toEqual([]);
    const stated = Object.values(ROLES).flatMap((list) => list.split(/,\s+/));
    expect(routes()).toEqual(expect.arrayContaining(stated));
  });

  it.each(['no', 'a wrong', 'a revoked', 'app', 'editor', 'admin'])('answers %s key as that role says', async (who) => {
    let secret = server.keys[who];
    if (who === 'a wrong') secret = 'not-a-key';
    if (who === 'a revoked') {
      secret = (await server.cuecard.keys.create({ name: 'gone', role: 'admin' })).secret;
      expect(await statusOf('GET /api/keys', { authorization: `Bearer ${secret}` })).toBe(200);
      await server.cuecard.keys.revoke('gone');
    }
    const rank = Math.max(0, LADDER.indexOf(who));
    const headers = secret ? { authorization: `Bearer ${secret}` } : {};
    const answers = await Promise.all(routes().map(async (route) => [route, await statusOf(route, headers)]));
    for (const [route, status] of answers) {
      if (rank < LADDER.indexOf(leastRole(route))) expect(status, route).toBe(rank === 0 ? 401 : 403);
      // An editor passes the door of these, and is then refused the default label, which is production.
      else if (who === 'editor' && /prompts\/(promote|rollback|remove-label|update-includers)/.test(route))
        expect(status).toBe(403);
      // These requests lack the headers that MCP asks for.
      else if (route.endsWith(' /mcp')) expect([406, 415]).toContain(status);
      else expect([200, 204, 400, 404], route).toContain(status);
    }
  });

  it("refuses another origin's page, whatever its key", async () => {
    const headers = { authorization: `Bearer ${server.keys.admin}`, origin: 'https://elsewhere.example' };
    for (const route of routes().filter((route) => / \/(api\/|v1\/|mcp)/.test(route))) {
      expect(await statusOf(route, headers), route).toBe(403);
    }
  });
});

describe('an editor', () => {
  const draft = (name: string, template: string) => ({ name, template, bind: { agentType: name } });
  const live = () =>
    [...server.cuecard.catalog.prompts.values()].flatMap((entry) => {
      const version = liveVersion(entry);
      return version ? `${version.id} ${version.active} ${entry.labels.production}` : [];
    });

  beforeAll(async () => {
    await server.cuecard.prompts.push({ prompts: [draft('a', 'One'), draft('b', 'One')] });
    await server.cuecard.prompts.push({ prompts: [draft('a', 'Two')] }, { label: 'production' });
  });

  it.each([
    [200, 'save', { prompt: draft('first', 'New'), release: true }],
    [200, 'save', { prompt: draft('a', 'Three') }],
    [403, 'save', { prompt: draft('a', 'Four'), force: true }],
    [200, 'push', { batch: { prompts: [draft('pushed', 'New')], agents: [{ name: 'held' }] }, release: true }],
    [200, 'push', { batch: { imports: [{ prompt: draft('a', 'Nine'), version: 9, labels: ['production'] }] } }],
    [200, 'push', { batch: { imports: [{ prompt: draft('imported', 'New'), version: 4 }] } }],
    [200, 'push', { batch: { prompts: [draft('a', 'Ten')] }, label: 'staging', prune: true }],
    [403, 'push', { batch: { prompts: [draft('a', 'Eleven')] }, label: 'production' }],
    [403, 'push', { batch: { prompts: [draft('a', 'Eleven')] }, prune: true }],
    [403, 'push', { batch: { prompts: [draft('a', 'Eleven')] }, force: true }],
    [200, 'promote', { name: 'a', version: 1, label: 'staging' }],
    [403, 'promote', { name: 'a', version: 1, label: null }],
    [403, 'promote', { name: 'a', version: 1, label: 'production' }],
    [400, 'promote', { name: 'a', version: 1, label: ['production'] }],
    [400, 'promote', { name: 'a', version: 1, label: '' }],
    [200, 'rollback', { name: 'a', label: 'staging' }],
    [403, 'rollback', { name: 'a' }],
    [200, 'remove-label', { name: 'a', label: 'staging' }],
    [403, 'remove-label', { name: 'a', label: 'production' }],
  ])('gets %i for %s %j, and nothing live changes', async (status, operation, body) => {
    const before = live();
    expect((await server.api('editor', 'POST', `/api/prompts/${operation}`, body)).status).toBe(status);
    expect(live()).toEqual(before);
    expect(server.cuecard.catalog.agents.size).toBe(0);
  });

  it("cannot put a live prompt in the way of an admin's next prune", async () => {
    await server.api('editor', 'POST', '/api/prompts/push', { batch: { prompts: [draft('b', 'One')] }, source: 'ci' });
    const release = await server.cuecard.prompts.push({ prompts: [draft('c', 'One')] }, { source: 'ci', prune: true });
    expect(release.pruned).toEqual([]);
  });

  it('is named in the log, whoever it says it is', async () => {
    await server.api('editor', 'POST', '/api/prompts/save', { prompt: draft('signed', 'Hi'), actor: 'admin' });
    expect((await server.cuecard.prompts.log({ name: 'signed' })).items).toMatchObject([{ actor: 'editor' }]);
  });
});

it.each(['render', 'explain', 'run', 'run/stream'])('lets only an editor %s a draft', async (route) => {
  const body = { draft: { name: 'd', template: 'Hi' }, model: 'simulated', input: 'x' };
  expect((await server.api('app', 'POST', `/api/${route}`, body)).status).toBe(403);
  expect((await server.api('editor', 'POST', `/api/${route}`, body)).status).toBe(200);
});
