import { agent, evaluate, openCuecard } from '../../../src/index.js';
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

export const CLERK = { id: 'clerk', name: 'Clerk', type: 'clerk' };
/** Long enough to be stored in pieces. */
export const HISTORY = [
  { role: 'user', content: [{ type: 'image', url: `data:image/png;base64,${'AAEC'.repeat(400)}` }] },
  { role: 'assistant', content: 'A long story. '.repeat(100) },
];

/** A grade needs a repair, and rambling is past mending. Only the shop's replies count their tokens. */
const model = scriptedModel(({ prompt }) => {
  const asks = (words: string) => JSON.stringify(prompt).includes(words);
  const usage = { inputTokens: 1000, outputTokens: 0 };
  if (asks('Is it polite?')) return { text: JSON.stringify(PASS), usage };
  if (asks('Serve')) return { text: asks('curtly') ? 'No.' : 'Of course.', usage };
  return asks('Ramble') ? 'Well…' : `\`\`\`json\n${JSON.stringify(PASS)}\n\`\`\``;
});

/** A reply of the shop costs a dollar. */
export const OPTIONS = { model, prices: { 'scripted/model': { input: 1000, output: 0 } }, scorers: { warm: () => 1 } };

const SEEDS = `
  insert into prompt_templates (prompt_template_id, name, version, agent_type, system_prompt, few_shot_json, variables_json)
  values ('greeter-1', 'greeter', 1, 'host', 'Greet {{who}}.', '[{"input": "Hi", "output": "Grüß dich 👋"}]', '{"who": "them"}'),
         ('greeter-2', 'greeter', 2, 'host', 'Greet {{who}} warmly.', null, '{"who": "them"}');
  insert into agent_definitions (agent_definition_id, agent_name, agent_type) values ('host', 'Host', 'host');
  insert into prompt_templates (prompt_template_id, system_prompt) values ('withdrawn', 'Wave.');
  delete from prompt_templates where prompt_template_id = 'withdrawn';
  insert into prompt_templates (prompt_template_id, agent_type, system_prompt)
  values ('shop/porter', 'porter', 'Carry.');`;

/** Puts something in every table. It uses the public API, but for the rows that an application would seed or delete. */
export async function fillStore(url: string, execute: (url: string, script: string) => Promise<unknown>) {
  const cuecard = await openCuecard(url, { ...OPTIONS, maxReasks: 0 });
  await execute(url, SEEDS);
  await cuecard.refresh();
  for (const fill of [addPrompts, addRuns, addShop, addChats, addDataset, addServing]) await fill(cuecard);
  await execute(url, "delete from prompt_templates where name = 'shop/chat' and version = 4");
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
  await evaluate(cuecard, { ...by, versions: ['grader@1', 'grader@2'], data, field: 'verdict' });
  const answer = { output: 'kept', latencyMs: 1, cost: null, inputTokens: null, outputTokens: null };
  await cuecard.evals.keepAnswers([{ key: 'unfinished', answer }]);
}

/** A prompt with a version for staging, a tenant's own, two scorers and a shadow. */
async function addShop({ prompts, scorers, rollouts }) {
  const bind = { agentType: 'clerk' };
  for (const way of ['warmly', 'curtly', 'slowly', 'badly']) {
    await prompts.save({ name: 'shop/chat', bind, template: `Serve {{who}} ${way}.` }, by);
  }
  await prompts.promote('shop/chat', 3, { ...by, label: 'staging' });
  const globex = { name: 'shop/globex', bind: { ...bind, tenant: 'globex' }, template: 'Serve Globex.' };
  await prompts.save({ ...globex, model: ['simulated', 'compatible/spare'] }, by);
  await prompts.save({ name: 'shop/judge', template: 'Is it polite? {{output}}', output: VERDICT }, by);
  await scorers.save({ ...by, name: 'warm', prompt: 'shop/chat' });
  await scorers.save({ ...by, name: 'polite', prompt: 'shop/chat', judge: 'shop/judge', sample: 1 });
  await rollouts.start('shop/chat', { ...by, version: 2, shadow: true, metric: 'preference', maxDays: 100_000 });
}

/** Two conversations that a worker has seen, and a later turn that waits for it. */
async function addChats(cuecard) {
  const chat = (engine, input, options) => engine.run(agent(CLERK), input, { context: { who: 'guests' }, ...options });
  const visit = { unit: 'buyer', sessionId: 'visit', tenant: 'acme', tags: { feature: 'lobby' } };
  const first = await chat(cuecard, 'Can I return it?', { ...visit, history: HISTORY });
  await cuecard.feedback(first.id, { solved: 0 }, { comment: 'It gave no date.' });
  await chat(cuecard, 'Is it open?', { unit: 'passer-by' });
  await chat(cuecard.forEnvironment('staging'), 'Does it work?', { unit: 'tester' });
  await chat(cuecard, 'Forget me.', { unit: 'leaver' });
  await cuecard.work();
  await cuecard.runs.erase({ unit: 'leaver' });

  const pairs = await cuecard.rollouts.pairs('shop/chat');
  const { id, a } = pairs.find(({ input }) => input === 'Is it open?');
  await cuecard.rollouts.prefer('shop/chat', id, a === 'No.' ? 'b' : 'a');
  await chat(cuecard, 'By when?', { ...visit, history: first.history });
}

/** Three revisions: rows by hand, the copy of a run, and a removal. A second dataset is deleted. */
async function addDataset({ datasets, runs }) {
  const rows = ['Hello', 'Goodbye'].map((input) => ({ input, who: 'guests', expected: 'Of course.' }));
  await datasets.add('shop/golden', { ...by, rows, note: 'By hand' });
  const [run] = (await runs.list({ unit: 'passer-by' })).items;
  await datasets.add('shop/golden', { ...by, run: run.id });
  const [hello] = (await datasets.rows('shop/golden')).items;
  await datasets.removeRows('shop/golden', [hello.id], by);
  await datasets.add('shop/scrapped', { ...by, rows });
  await datasets.remove('shop/scrapped');
}

/** What a server leaves behind. */
async function addServing({ keys, store }) {
  const admin = await store.credentials.ensureAdmin(KEY);
  await keys.create({ ...by, name: 'shop', role: 'app', environment: 'staging' });
  await keys.create({ ...by, name: 'leaked', role: 'editor' });
  await keys.revoke('leaked', by);
  await store.credentials.issuePass('session', admin, 1);
  await store.processes.report({ id: 'a-server', host: 'example.com', pid: 1, revision: 1 });
  await store.upstreamIds.write([{ id: 'resp_1', keyId: admin.id, turns: '', expiresAt: FAR_FUTURE }]);
  await store.outbox.claim('https://example.com/hook', { since: 0, leaseMs: 1 });
}
