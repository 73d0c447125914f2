// Scoring, totalling and reading the live runs that a store already has.
import { setTimeout as sleep } from 'node:timers/promises';
import { model, name, onePrompt, prompt, question, repeat } from './calls.js';

const RUNS_PER_TENANT = 20;
const POLL_MS = 50;
const SCORING_MS = 300_000;
const sessionId = 'long-chat';

async function traffic(cuecard, { size }) {
  await onePrompt(cuecard);
  const tenant = (index) => `shop-${index % (size / RUNS_PER_TENANT)}`;
  await repeat(size, (index) => cuecard.run({ prompt }, question(index), { model, tenant: tenant(index) }));
}

async function allPages(read) {
  const items = [];
  let cursor;
  do {
    const page = await read(cursor ? { cursor } : {});
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

const pagesOf = (api, path, query) => allPages((page) => api(`${path}?${new URLSearchParams({ ...query, ...page })}`));

const judge = {
  name: 'judges/polite',
  template: 'Is this reply polite? {{output}}',
  output: { type: 'object', properties: { verdict: { enum: ['pass', 'fail'] } }, required: ['verdict'] },
};

const totalled = ({ rows, total }) => ({ tenants: rows.length, runs: total.runs });
const messageCount = (steps) => steps.flatMap(({ turns }) => turns).length;

/** Only an early run has this text, so the search has to read nearly all of them. */
const search = 'ORDER 70003 CAME';
const inputs = (runs) => runs.map(({ content }) => content.input);

export const jobs = [
  {
    name: 'Score # live runs with a judge',
    size: 500,
    async prepare(cuecard, given) {
      await onePrompt(cuecard);
      await cuecard.prompts.save(judge);
      await cuecard.scorers.save({ name: 'polite', prompt: name, judge: judge.name, model, sample: 1 });
      await traffic(cuecard, given);
    },
    library: async (cuecard) => (await cuecard.work()).done,
    cli: async (run) => (await run('work', '--once')).done,
    // A server does the work unasked.
    async http({ api }) {
      const signal = AbortSignal.timeout(SCORING_MS);
      while ((await api('/queues/pending')).length > 0) await sleep(POLL_MS, undefined, { signal });
      return (await api(`/stats?name=${name}`)).versions[0].feedback.polite.n;
    },
  },
  {
    name: `Costs of # runs by tenant, ${RUNS_PER_TENANT} runs each`,
    size: 10_000,
    prepare: traffic,
    expect: ({ size }) => ({ tenants: size / RUNS_PER_TENANT, runs: size }),
    library: async (cuecard) => totalled(await cuecard.runs.costs({ by: 'tenant' })),
    cli: async (run) => totalled(await run('costs', '--by', 'tenant')),
    http: async ({ api }) => totalled(await api('/costs?by=tenant')),
  },
  {
    name: 'Read a session of # turns',
    size: 100,
    async prepare(cuecard, { size }) {
      await onePrompt(cuecard);
      let history = [];
      for (let turn = 0; turn < size; turn++)
        ({ history } = await cuecard.run({ prompt }, question(turn), { model, sessionId, history }));
    },
    expect: ({ size }) => 2 * size,
    library: async (cuecard) => messageCount(await allPages((page) => cuecard.runs.session(sessionId, page))),
    cli: async (run) => messageCount((await run('runs', 'session', sessionId)).steps),
    http: async ({ api }) => messageCount(await pagesOf(api, '/runs/session', { id: sessionId })),
  },
  {
    name: 'Search the text of # runs',
    size: 10_000,
    prepare: traffic,
    expect: () => [question(3)],
    library: async (cuecard) => inputs(await allPages((page) => cuecard.runs.list({ search, ...page }))),
    cli: async (run) => inputs(await run('runs', '--search', search)),
    http: async ({ api }) => inputs(await pagesOf(api, '/runs', { search })),
  },
];
