import { evaluate, openCuecard } from '../../../src/index.js';
import { scriptedModel } from '../../../src/testing/index.js';
import { KEY } from './apps.js';

const by = { actor: 'fixture' };
const FAR_FUTURE = Date.UTC(2200, 0);

export const VERDICT = {
  type: 'object',
  properties: { reasoning: { type: 'string' }, verdict: { enum: ['pass', 'fail'] } },
  required: ['reasoning', 'verdict'],
};
export const PASS = { reasoning: 'Polite.', verdict: 'pass' };
export const GRADER = {
  name: 'grader',
  bind: { agentType: 'evaluator' },
  variables: { subject: { type: 'string', default: 'the reply' } },
  examples: [{ input: 'Thanks!', output: PASS }],
  output: VERDICT,
  settings: { temperature: 0 },
};

/** Its reply needs a repair, unless it is asked to ramble, which none can mend. */
export const model = scriptedModel(({ prompt }) =>
  JSON.stringify(prompt).includes('Ramble') ? 'Well…' : `\`\`\`json\n${JSON.stringify(PASS)}\n\`\`\``,
);

const SEEDS = `
  insert into prompt_templates (prompt_template_id, name, version, agent_type, system_prompt, few_shot_json, variables_json)
  values ('greeter-1', 'greeter', 1, 'host', 'Greet {{who}}.', '[{"input": "Hi", "output": "Grüß dich 👋"}]', '{"who": "them"}'),
         ('greeter-2', 'greeter', 2, 'host', 'Greet {{who}} warmly.', null, '{"who": "them"}');
  insert into agent_definitions (agent_definition_id, agent_name, agent_type) values ('host', 'Host', 'host');
  insert into prompt_templates (prompt_template_id, system_prompt) values ('withdrawn', 'Wave.');
  delete from prompt_templates where prompt_template_id = 'withdrawn';`;

/** Puts something in every table. It goes through the public API, but for the rows that an application would seed. */
export async function fillStore(url: string, execute: (url: string, script: string) => Promise<unknown>) {
  const cuecard = await openCuecard(url, { model, maxReasks: 0, scorers: { warm: () => 1 } });
  await execute(url, SEEDS);
  await cuecard.refresh();
  for (const fill of [addPrompts, addRuns, addServing]) await fill(cuecard);
  await cuecard.close();
}

async function addPrompts({ prompts, agents }) {
  await prompts.save({ name: '_tone', template: 'Be fair.' }, by);
  await prompts.save({ ...GRADER, template: 'Grade {{subject}}. {{>tone}}' }, { ...by, note: 'The first try' });
  await prompts.push(
    {
      prompts: [{ ...GRADER, template: 'Grade {{subject}} strictly.' }],
      agents: [{ id: 'reply-grader', name: 'Reply grader', type: 'evaluator', output: VERDICT }],
    },
    { ...by, label: 'production', source: 'prompts' },
  );
  for (const way of ['kindly', 'briefly']) await prompts.save({ ...GRADER, template: `Grade {{subject}} ${way}.` }, by);
  await prompts.promote('grader', 3, { ...by, label: 'staging' });
  await agents.save({ id: 'host', name: 'Trial host', type: 'host' }, { ...by, label: 'staging' });
  await prompts.deactivate('grader', 4, by);
  await prompts.requestRelease('grader', 3, { ...by, note: 'It is kinder' });
}

async function addRuns(cuecard) {
  const plan = { ...by, share: 0.5, metric: 'correct', feedbackWindow: 0, maxDays: 100_000 };
  await cuecard.rollouts.start('greeter', { ...plan, version: 1 });
  await cuecard.run('host', 'Hi', { unit: 'guest', model: 'simulated' });
  await cuecard.runs.prune({ before: Date.now() + 1 });
  await cuecard.rollouts.stop('greeter', by);
  await addScoredRuns(cuecard);

  await cuecard.rollouts.start('grader', { ...plan, version: 3 });
  for (const unit of ['user-1', 'user-2', 'user-3', 'user-4']) {
    const run = await cuecard.run('reply-grader', 'Fixed!', {
      unit,
      sessionId: 'chat',
      context: { subject: 'a note' },
    });
    await cuecard.feedback(run.id, { correct: 0.75 });
    if (unit !== 'user-1') continue;
    await cuecard.runs.review(run.id, { ...by, verdict: 'corrected', correction: { ...PASS, verdict: 'fail' } });
  }
  await cuecard.run({ prompt: { id: 'grader', version: 1 } }, 'Ramble', { unit: 'rambler' }).catch(() => {});

  const data = [
    { input: 'Thanks!', expected: 'pass' },
    { input: 'Go away.', expected: 'fail' },
  ];
  await cuecard.datasets.add('golden', { ...by, rows: data });
  await evaluate(cuecard, { ...by, versions: ['grader@1', 'grader@2'], data, field: 'verdict' });
  const answer = { output: 'kept', latencyMs: 1, cost: null, inputTokens: null, outputTokens: null };
  await cuecard.evals.keepAnswers([{ key: 'unfinished', answer }]);
}

/** Long conversations with a tenant and a tag: one that has been scored, and one that waits for it. */
async function addScoredRuns(cuecard) {
  await cuecard.scorers.save({ ...by, name: 'warm', prompt: 'greeter' });
  const history = ['user', 'assistant', 'user', 'assistant'].map((role) => ({
    role,
    content: 'A long story. '.repeat(100),
  }));
  const greet = () => cuecard.run('host', 'Hi', { history, tenant: 'acme', tags: { feature: 'lobby' } });
  await greet();
  await cuecard.work();
  await greet();
}

/** What a server leaves behind. */
async function addServing({ keys, store }) {
  const admin = await store.credentials.ensureAdmin(KEY);
  await keys.create({ ...by, name: 'shop', role: 'app' });
  await keys.create({ ...by, name: 'leaked', role: 'editor' });
  await keys.revoke('leaked', by);
  await store.credentials.issuePass('session', admin, 1);
  await store.processes.report({ id: 'a-server', host: 'example.com', pid: 1, revision: 1 });
  await store.upstreamIds.write([{ id: 'resp_1', keyId: admin.id, turns: '', expiresAt: FAR_FUTURE }]);
  await store.outbox.claim('https://example.com/hook', { since: 0, leaseMs: 1 });
}
