// Random catalogs, callers and changes. The check's verdict is held against what the real calls then get.
import { expect, it } from 'vitest';
import { agent, type Cuecard } from '../src/index.js';
import { openForTest } from './support/engines.js';
import { folderWith } from './support/folder-with.js';
import { seeded } from './support/random.js';

const SEEDS = Number(process.env.CUECARD_TEST_SEEDS ?? 25);
const NAMES = ['a', 'b', 'c'];
const UNITS = Array.from({ length: 8 }, (_, n) => `user-${n}`);

const verdicts = (labels: string[], more = {}) => {
  const properties = { verdict: { type: 'string', enum: labels }, ...more };
  return { type: 'object', properties, required: Object.keys(properties) };
};
const OUTPUTS = [
  undefined,
  verdicts(['pass', 'fail']),
  verdicts(['pass']),
  verdicts(['good', 'bad']),
  verdicts(['pass', 'fail'], { score: { type: 'number' } }),
  verdicts(['pass', 'fail'], { score: { type: 'string' } }),
];

/** Written for these schemas alone, so that it shares nothing with the check. */
function hasNewShape(before, after): boolean {
  if (!before || !after) return before !== after;
  const [old, next] = [before.properties, after.properties];
  return (
    next.verdict.enum.some((label) => !old.verdict.enum.includes(label)) ||
    (old.score !== undefined && old.score.type !== next.score?.type)
  );
}

function generators(seed: number) {
  const random = seeded(seed);
  const pick = <T>(...items: T[]): T => items[Math.floor(random() * items.length)];
  const maybe = <T>(chance: number, value: T) => (random() < chance ? value : undefined);
  const usual = pick(...OUTPUTS);
  const output = () => (random() < 0.7 ? usual : pick(...OUTPUTS));
  const model = () => pick('simulated', 'simulated', 'simulated/b', 'simulated/b', undefined, 'opnai/x');
  const scope = () => ({ domain: maybe(0.25, pick('audit', 'AUDIT')), tenant: maybe(0.2, 'acme') });
  const prompt = (name: string) => ({
    name,
    template: `${pick('Hi', 'Hello')} ${pick('{{x}}', '{{x}}', '', '{{y}}', '{{x.length}}', '{{#if x}}{{y}}{{/if}}')}`,
    variables: maybe(0.3, pick({ x: { type: 'number' } }, { x: { type: 'string' } }, { y: { default: 'Y' } })),
    output: output(),
    model: model(),
    bind: maybe(0.8, { ...pick({ agentType: 'judge' }, { agentType: 'judge' }, { agentId: 'one' }), ...scope() }),
    tools: maybe(0.05, [{ name: 'search', parameters: { type: 'object' } }]),
  });
  const stored = (name: string) => ({
    name,
    type: maybe(0.8, 'judge'),
    domain: maybe(0.2, 'audit'),
    model: maybe(0.4, model()),
    output: maybe(0.3, output()),
    defaultPromptTemplateId: maybe(0.2, pick(...NAMES, 'a@1')),
  });
  const caller = () => ({
    environment: pick(0, 0, 1),
    target: pick<unknown>(
      'one',
      'two',
      agent({ name: pick('one', 'code'), type: maybe(0.7, 'judge'), output: maybe(0.3, OUTPUTS[1]) }),
      { prompt: { id: pick(...NAMES), ...pick({}, {}, { version: 1 }, { label: 'staging' }) } },
    ),
    options: {
      ...scope(),
      context: { x: maybe(0.9, pick<unknown>('A-17', 17, 1.5)), y: maybe(0.5, 'text') },
      model: maybe(0.3, 'simulated/own'),
      executeTools: maybe(0.3, false),
    },
  });
  const change = () => {
    const [name, version, label] = [pick(...NAMES), pick(1, 2), pick('production', 'production', 'staging')];
    const [draft, fresh, definition] = [prompt(name), prompt('d'), stored(pick('one', 'two'))];
    const prune = maybe(0.2, true);
    return pick<(cuecard: Cuecard, force: boolean) => Promise<unknown>>(
      ({ prompts }, force) => prompts.promote(name, 2, { label, force }),
      ({ prompts }, force) => prompts.push({ prompts: [draft], agents: [definition] }, { label, prune, force }),
      ({ prompts }, force) => prompts.push({ prompts: [draft] }, { label, force }),
      ({ prompts }, force) => prompts.save(fresh, { force }),
      ({ prompts }, force) => prompts.removeLabel(name, label, { force }),
      ({ prompts }, force) => prompts.deactivate(name, version, { force }),
      ({ agents }, force) => agents.save(definition, { force }),
      ({ agents }, force) => agents.remove(definition.name, { force }),
      ({ rollouts }, force) => rollouts.start(name, { version: 2, share: 0.5, metric: 'failure', force }),
    );
  };
  return { maybe, prompt, stored, caller, change };
}

const tally = { passed: 0, refused: 0 };

it.each(Array.from({ length: SEEDS }, (_, seed) => seed + 1))('agrees with the real calls, seed %i', async (seed) => {
  const make = generators(seed);
  const url = `${folderWith()}/cuecard.db`;
  const engines = [
    await openForTest(url, { model: make.maybe(0.4, 'simulated/default'), fallback: make.maybe(0.2, 'error') }),
    await openForTest(url, { label: 'staging', capture: 'metrics' }),
  ];
  const [cuecard] = engines;
  await cuecard.prompts.push({ prompts: NAMES.map(make.prompt), agents: ['one', 'two'].map(make.stored) });
  await cuecard.prompts.push({ prompts: NAMES.map(make.prompt) }, { release: false, label: 'staging', force: true });
  const callers = Array.from({ length: 8 }, make.caller);

  /** What each caller gets: undefined if it fails. */
  async function callAll(unit = UNITS[0]) {
    await Promise.all(engines.map((engine) => engine.refresh()));
    const results = [];
    for (const { environment, target, options } of callers) {
      const engine = engines[environment];
      const run = await engine.run(target, 'Go.', { ...options, unit }).catch(() => undefined);
      const rendered = run && (await engine.render(target, 'Go.', { ...options, unit }));
      results.push(run && { generic: run.prompt.reason === 'fallback', output: rendered.output });
    }
    await Promise.all(engines.map((engine) => engine.flush()));
    return results;
  }

  for (let step = 0; step < 5; step++) {
    const before = await callAll();
    const change = make.change();
    const error = await change(cuecard, false).then(
      () => undefined,
      (thrown) => thrown,
    );
    if (error && error.code !== 'unsafe_promotion') continue;
    if (error) await change(cuecard, true);

    const afterwards = [await callAll()];
    const trial = [...cuecard.catalog.prompts.values()].find(({ rollout }) => rollout);
    if (trial) {
      for (const unit of UNITS) afterwards.push(await callAll(unit));
      await cuecard.prompts.promote(trial.name, 2, { force: true });
      afterwards.push(await callAll());
    }
    const broken = afterwards.some((after) =>
      before.some(
        (old, n) => old && (!after[n] || after[n].generic > old.generic || hasNewShape(old.output, after[n].output)),
      ),
    );
    const grounds = error?.safety.findings.filter(({ kind }) => !['unchanged', 'changed'].includes(kind)) ?? [];
    // Without values the check cannot know that a caller fails already inside a condition, and so protects it.
    const inDoubt = grounds.some(({ before }) => cuecard.catalog.rows.get(before)?.template.includes('#if'));
    if (!inDoubt) expect(broken, error?.message ?? `${change} passed`).toBe(grounds.length > 0);
    // The only other ground is a comparison of versions, where the report says that it had no callers to go by.
    if (error && grounds.length === 0) expect(error.safety.summary).toMatch(/no calls are recorded/);
    else if (!inDoubt) tally[error ? 'refused' : 'passed'] += 1;
  }
});

it('met both verdicts often', () => {
  expect(Math.min(tally.passed, tally.refused)).toBeGreaterThan(SEEDS / 2);
});
