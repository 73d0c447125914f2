import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { agent, type CuecardOptions } from '../src/index.js';
import { failureOf, openForTest } from './support/engines.js';
import { runRecord } from './support/runs.js';
import { startTestServer } from './support/server.js';
import { eachSqlStore, eachStore } from './support/stores.js';

const DAY = 86_400_000;
const labels = (...choices: string[]) => ({
  type: 'object',
  properties: { verdict: { type: 'string', enum: choices } },
  required: ['verdict'],
});
const GRADER = {
  name: 'grader',
  template: 'Grade control {{control}}.',
  model: 'simulated',
  output: labels('pass', 'fail'),
  bind: { agentType: 'evaluator' },
};
const JUDGE = { name: 'judge', type: 'evaluator' };
const CALL = { context: { control: 'A-17' }, framework: 'soc2' };
const SPECIFIC = {
  ...GRADER,
  name: 'grader-soc2',
  template: '{{control}} in {{auditPeriod}}',
  bind: { agentType: 'evaluator', framework: 'soc2' },
};

/** Each edit, what it does to the caller, and what the check says. */
const EDITS = [
  ['a variable becomes a number', { variables: { control: { type: 'number' } } }, 'fails', /"control".* number/],
  ['a text is read as an object', { template: '{{control.id}}' }, 'fails', /control/],
  ['a text is looped over', { template: '{{#each control}}{{this}}{{/each}}' }, 'fails', /needs a list/],
  ['the model is cleared', { model: undefined }, 'fails', /model/],
  ['the model is mistyped', { model: 'opnai/gpt-5.6' }, 'fails', /unknown provider "opnai"/],
  ['a fallback model is mistyped', { model: ['simulated', 'opnai/gpt-5.6'] }, 'fails', /unknown provider "opnai"/],
  ['a tool has no code', { tools: [{ name: 'search', parameters: { type: 'object' } }] }, 'fails', /tool "search"/],
  ['the binding is removed', { bind: undefined }, 'generic', /generic|binding/],
  ['the binding is mistyped', { bind: { agentType: 'evalutor' } }, 'generic', /generic|binding/],
  ['the labels are renamed', { output: labels('good', 'bad') }, 'new-shape', /"good", "bad"/],
] as const;

eachStore(({ freshUrl, key, execute }) => {
  /** A store whose one recorded caller is a stored agent, which gets `grader` by its type. */
  async function setUp(options: CuecardOptions = {}) {
    const url = await freshUrl();
    const cuecard = await openForTest(url, { key, capture: 'metrics', ...options });
    await cuecard.prompts.push({ prompts: [GRADER], agents: [JUDGE] });
    for (const _ of [1, 2]) await cuecard.run('judge', 'Evidence.', CALL);
    return Object.assign(cuecard, { url });
  }
  const refusal = async (change: Promise<unknown>) => {
    const error = await failureOf(change);
    expect(error).toMatchObject({ name: 'ConflictError', code: 'unsafe_promotion' });
    return error.safety;
  };

  it.each(EDITS)('refuses every way to release it when %s', async (_, edit, kind, reason) => {
    const { prompts, rollouts } = await setUp({ model: kind === 'generic' ? 'simulated' : undefined });
    const draft = { ...GRADER, ...edit };
    await prompts.save(draft);
    const { safety, risks } = await prompts.previewPromotion('grader', 2);
    expect(risks).toEqual([expect.stringMatching(reason)]);
    expect(safety).toMatchObject({
      summary: 'Checked 1 kind of call, 2 runs.',
      findings: [{ kind, caller: 'agent judge, framework soc2, with control: string', runs: 2, before: 'grader@1' }],
    });
    const { id } = await prompts.requestRelease('grader', 2);
    for (const change of [
      () => prompts.promote('grader', 2),
      () => prompts.approveRelease(id),
      () => prompts.push({ prompts: [draft] }, { label: 'production', dryRun: true }),
      () => prompts.push({ prompts: [draft] }, { rollout: true }),
      () => rollouts.start('grader', { version: 2 }),
    ]) {
      expect(await refusal(change())).toEqual(safety);
    }
    await prompts.promote('grader', 2, { force: true });
    expect((await prompts.log()).items[0]).toMatchObject({ action: 'promote', forced: true, detail: { risks } });
  });

  it('passes what the caller brings itself, and says what it could not check', async () => {
    const { prompts, run } = await openForTest(await freshUrl(), { key, model: 'simulated/default' });
    await prompts.save(GRADER);
    await run(agent({ ...JUDGE, output: labels('yes') }), 'Evidence.', { context: { control: { id: 1 } } });
    await prompts.save({ ...GRADER, template: '{{control.owner}}', model: undefined, output: labels('good') });
    const { safety } = await prompts.promote('grader', 2);
    expect(safety.findings).toMatchObject([
      {
        kind: 'changed',
        reasons: [/to simulated\/default/, /Not checked: .*"control.owner"/].map((text) => expect.stringMatching(text)),
      },
    ]);
  });

  it.each([
    ['{{#if ticket}}{{period}}{{/if}}', true],
    ['{{#if notes}}{{period}}{{/if}}', true],
    ['{{#each notes}}{{@root.period}}{{/each}}', true],
    ['{{#each notes}}{{../period}}{{/each}}', true],
    ['{{> audit}}', true],
    ['{{history turns}}{{#if ticket}}{{period}}{{/if}}', true],
    ['{{media url=ticket.scan}}{{period}}', true],
    ['{{#each notes}}{{period}}{{/each}}', false],
    ['{{#each notes as |note|}}{{note.period}}{{/each}}', false],
    ['{{#with ticket}}{{> audit}}{{/with}}', false],
    ['{{history turns}}{{ticket.period}}', false],
  ])('holds %s against what a call with objects and lists gets', async (edit, breaks) => {
    const { prompts, run } = await openForTest(await freshUrl(), { key });
    const context = {
      ticket: { id: 1, period: 'Q1', scan: 'https://example.com/a.png' },
      notes: [{ period: 'Q2' }],
      turns: [],
    };
    const call = () => run(agent(JUDGE), 'Evidence.', { context });
    await prompts.save({ name: '_audit', template: '{{#if ticket}}{{period}}{{/if}}' });
    await prompts.save({ ...GRADER, template: '{{ticket.id}}' });
    await call();
    await prompts.save({ ...GRADER, template: `{{ticket.id}} ${edit}` });
    const { safety } = await prompts.promote('grader', 2, { force: true });
    expect(safety.risks).toEqual(breaks ? [expect.stringContaining('period')] : []);
    expect(
      await call().then(
        () => false,
        () => true,
      ),
    ).toBe(breaks);
  });

  it('refuses a push to staging that would break a production caller of `latest`', async () => {
    const { prompts, run } = await setUp();
    await run({ prompt: { id: 'grader', version: 'latest' } }, 'Evidence.', CALL);
    const push = prompts.push({ prompts: [{ ...GRADER, template: '{{period}}' }] }, { label: 'staging' });
    expect((await refusal(push)).findings[0]).toMatchObject({ kind: 'fails', environment: 'production' });
  });

  it('refuses a save that would break a production caller of `latest`, and no other save', async () => {
    const { prompts, run } = await setUp();
    const breaking = { ...GRADER, template: '{{period}}' };
    await run({ prompt: { id: 'grader' } }, 'Evidence.', CALL);
    await prompts.save(breaking);
    await prompts.save({ ...GRADER, template: 'Grade it.' });
    await run({ prompt: { id: 'grader', version: 'latest' } }, 'Evidence.', CALL);
    await prompts.save({ ...GRADER, template: 'Grade it well.' });
    expect((await refusal(prompts.save(breaking))).findings[0]).toMatchObject({ kind: 'fails' });
    expect((await refusal(prompts.push({ prompts: [breaking] }))).findings[0]).toMatchObject({ kind: 'fails' });
    expect(await prompts.save(breaking, { force: true })).toMatchObject({ created: true });
  });

  it('refuses a rollout of another model alone while every caller names its own', async () => {
    const { prompts, rollouts, run } = await openForTest(await freshUrl(), { key, capture: 'metrics' });
    for (const model of ['simulated', 'simulated/small']) await prompts.save({ ...GRADER, model });
    // Its runs look like those of a caller that names none.
    await run(agent({ ...JUDGE, model: 'simulated' }), 'Evidence.', CALL);
    await expect(rollouts.start('grader', { version: 2 })).rejects.toThrow(/only the model.*name their own/);
    await run(agent(JUDGE), 'Evidence.', CALL);
    expect((await rollouts.start('grader', { version: 2 })).state).toBe('running');
  });

  it("refuses a more specific prompt's first version, and undoes it if it was forced", async () => {
    const { prompts, run } = await setUp();
    await refusal(prompts.push({ prompts: [SPECIFIC] }));
    expect((await refusal(prompts.save(SPECIFIC))).risks).toEqual([expect.stringMatching(/"auditPeriod"/)]);
    await prompts.save(SPECIFIC, { force: true });
    await expect(run('judge', 'Evidence.', CALL)).rejects.toMatchObject({ code: 'missing_variables' });

    expect(await prompts.rollback('grader-soc2')).toMatchObject({ version: null, previous: 1 });
    expect((await run('judge', 'Evidence.', CALL)).prompt.name).toBe('grader');
    await prompts.deactivate('grader-soc2', 1);
  });

  it('checks agents, labels, pruning and deactivation', async () => {
    const { prompts, agents, run } = await setUp({ model: 'simulated' });
    const kindOf = async (change: Promise<unknown>) => (await refusal(change)).findings[0].kind;
    const renamed = { ...JUDGE, output: { type: 'object', properties: { result: { type: 'string' } } } };
    expect(await kindOf(prompts.push({ agents: [renamed] }, { dryRun: true }))).toBe('new-shape');
    expect(await kindOf(agents.save({ ...JUDGE, model: 'opnai/gpt-5.6' }))).toBe('fails');
    expect(await kindOf(agents.save({ ...JUDGE, type: 'writer', model: 'simulated' }))).toBe('generic');
    expect(await kindOf(agents.remove('judge'))).toBe('fails');
    expect(await kindOf(prompts.removeLabel('grader', 'production'))).toBe('generic');
    expect(await kindOf(prompts.push({ prompts: [{ name: 'other', template: 'Hi' }] }, { prune: true }))).toBe(
      'generic',
    );

    await run({ prompt: { id: 'grader', version: 1 } }, 'Evidence.', CALL);
    await prompts.push({ prompts: [{ ...GRADER, template: 'Judge {{control}}.' }] }, { label: 'production' });
    expect(await kindOf(prompts.deactivate('grader', 1))).toBe('fails');
  });

  it('warns of a rollback that would break callers, and does not refuse it', async () => {
    const { prompts, run } = await setUp();
    await prompts.push({ prompts: [{ ...GRADER, template: 'Grade.' }] }, { label: 'production' });
    await run('judge', 'Evidence.');
    const { safety } = await prompts.previewRollback('grader');
    expect(safety.findings.map(({ kind }) => kind)).toEqual(['fails', 'changed']);
    expect(await prompts.rollback('grader')).toMatchObject({ version: 1, safety });
  });

  it('resolves each caller in its own environment', async () => {
    const { prompts, url } = await setUp();
    const staging = await openForTest(url, { key, label: 'staging' });
    await staging.run('judge', 'Evidence.', { context: { control: 17 } });
    await staging.flush();
    await prompts.save({ ...GRADER, variables: { control: { type: 'number' } } });
    const { safety } = await prompts.promote('grader', 2, { label: 'staging' });
    expect(safety.findings).toMatchObject([
      { environment: 'staging', kind: 'changed' },
      { environment: 'production', kind: 'unchanged' },
    ]);
  });

  it('keeps no values, counts a run once, and forgets a caller after 14 days', async () => {
    const { prompts, runs, url, flush } = await setUp();
    const caller = { prompt: 'grader', variables: {} };
    const batch = { runs: [runRecord({ caller, createdAt: Date.now() - DAY })], feedback: [] };
    for (const _ of [1, 2]) await runs.write(batch);
    await flush();
    expect(JSON.stringify(await execute(url, 'select * from cuecard_callers'))).not.toMatch(/A-17|Evidence/);
    await prompts.save({ ...GRADER, description: 'Same' });
    expect((await prompts.previewPromotion('grader', 2)).safety).toMatchObject({ callers: 2, runs: 3 });
    await execute(url, `update cuecard_callers set last_seen = last_seen - ${13.5 * DAY}`);
    expect((await prompts.previewPromotion('grader', 2)).safety).toMatchObject({ callers: 1, runs: 2 });
  });

  it('compares versions when no calls are recorded, and says so', async () => {
    const { prompts, agents } = await openForTest(await freshUrl(), { key });
    await prompts.push({ prompts: [GRADER], agents: [{ ...JUDGE, output: labels('pass') }] });
    await prompts.save({ ...GRADER, template: '{{other}}' });
    expect(await refusal(prompts.promote('grader', 2))).toMatchObject({
      summary: expect.stringMatching(/^For grader, no calls are recorded/),
      findings: [],
    });
    await refusal(agents.save({ ...JUDGE, output: { type: 'object', properties: { result: {} } } }));
  });

  it('does not take one recorded caller for all, while recent runs have none', async () => {
    const { prompts, runs, run } = await openForTest(await freshUrl(), { key });
    await prompts.save(GRADER);
    await runs.write({ runs: [runRecord({ variableNames: ['control'], createdAt: Date.now() - DAY })], feedback: [] });
    const context = { control: 17, auditPeriod: 'Q1' };
    await run({ prompt: { id: 'grader' } }, 'Evidence.', { context, model: 'simulated', executeTools: false });
    for (const [, edit, , reason] of EDITS) {
      const safety = await refusal(prompts.push({ prompts: [{ ...GRADER, ...edit }] }, { label: 'production' }));
      expect([safety.risks.join(), safety.summary]).toEqual(
        [reason, /have no recorded caller/].map((text) => expect.stringMatching(text)),
      );
    }
    await refusal(prompts.save(SPECIFIC));
    await prompts.push({ prompts: [{ ...GRADER, template: 'Judge {{control}}.' }] }, { label: 'production' });
  });

  describe('a rollout that wins', () => {
    /** Version 2 wins, and has been given a more specific caller's scope since it started. */
    async function win({ force }: { force: boolean }) {
      const cuecard = await setUp();
      const { prompts, rollouts, runs, run } = cuecard;
      await prompts.save({
        ...GRADER,
        template: 'Grade {{control}} {{framework}}.',
        output: labels('pass', 'fail', ...(force ? ['unsure'] : [])),
      });
      const { id } = await rollouts.start('grader', { version: 2, share: 0.5, force });
      const { epoch } = (await prompts.get('grader')).rollout;
      const batch = Array.from({ length: 1200 }, (_, n) => {
        const version = 1 + (n % 2);
        const outcome = n % 4 === 0 ? 'reasked' : 'clean';
        return runRecord({ version, outcome, caller: null, rollout: { id, epoch, arm: version, unit: `u${n}` } });
      });
      if (!force) await run('judge', 'Evidence.', { context: CALL.context }).catch(() => {});
      await cuecard.flush();
      await runs.write({ runs: batch, feedback: [] });
      await rollouts.decide();
      return cuecard;
    }

    it('only recommends, if a caller that came since would break', async () => {
      const { prompts, rollouts } = await win({ force: false });
      expect(await rollouts.status('grader')).toMatchObject({ state: 'running', recommended: 'promote' });
      expect((await rollouts.status('grader')).summary).toMatch(/safety check.*"framework"/s);
      expect((await prompts.get('grader')).labels.production).toBe(1);
      expect((await prompts.log()).items[0].note).toMatch(/safety check.*"framework"/s);
    });

    it('is promoted over the risks that were accepted at its start', async () => {
      const { prompts } = await win({ force: true });
      expect((await prompts.get('grader')).labels.production).toBe(2);
    });
  });
});

eachSqlStore(({ kind, freshUrl, execute }) => {
  it('knows that the recent runs of a store of 0.1.0 have no callers', async () => {
    const url = await freshUrl({ empty: true });
    await execute(url, readFileSync(new URL(`fixtures/stores/0.1.0.${kind}.sql`, import.meta.url), 'utf8'));
    const lastHour = Math.floor(Date.now() / 3_600_000) - 1;
    await execute(url, `update cuecard_run_totals set period = ${lastHour} where span = 1`);
    const { prompts } = await openForTest(url, { migrate: true });
    const { template, output, variables } = (await prompts.get('grader')).versions[1];
    const unbound = { prompts: [{ name: 'grader', template, output, variables }] };
    await expect(prompts.push(unbound, { label: 'production', hold: false })).rejects.toThrow(
      /binding.*have no recorded caller/s,
    );
  });
});

it('keeps the callers of the gateway', async () => {
  const server = await startTestServer();
  try {
    const { prompts } = server.cuecard;
    await prompts.save(GRADER);
    const response = await fetch(`${server.url}/v1/responses`, {
      method: 'POST',
      headers: { authorization: `Bearer ${server.keys.app}`, 'content-type': 'application/json' },
      body: JSON.stringify({ prompt: { id: 'grader', variables: CALL.context }, input: 'Evidence.' }),
    });
    expect(await response.json()).toMatchObject({ status: 'completed' });
    await prompts.save({ ...GRADER, model: undefined });
    expect((await prompts.previewPromotion('grader', 2)).safety.findings).toMatchObject([
      { kind: 'fails', caller: 'prompt grader, with control: string' },
    ]);
  } finally {
    await server.close();
  }
});

it('keeps at most 10,000 kinds of call to one prompt, and says that there are more', async () => {
  const { prompts, runs } = await openForTest();
  await prompts.save(GRADER);
  const from = (tenant: number) =>
    runRecord({ content: null, caller: { prompt: 'grader', tenant: `${tenant}`, variables: {} } });
  for (let start = 0; start < 10_500; start += 500) {
    await runs.write({ runs: Array.from({ length: 500 }, (_, n) => from(start + n)), feedback: [] });
  }
  await prompts.save({ ...GRADER, template: 'Grade.' });
  const { safety } = await prompts.previewPromotion('grader', 2);
  expect(safety).toMatchObject({ callers: 10_000, summary: expect.stringMatching(/have no recorded caller/) });
  expect(safety.findings).toHaveLength(100);
});
