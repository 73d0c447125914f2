import { seeded } from '../support/random.js';

const SIGNALS = {
  outcome: 'clean',
  aborted: false,
  model: null,
  fellBack: false,
  retries: 0,
  cost: 1,
  reviewReasons: [],
};

/**
 * Plays simulated calls through a shadow's sums and rules, with a look after every pair that can change a verdict.
 * `pair(random, trait)` gives the control's score and the challenger's, where `trait` is fixed for a user. With `users`,
 * each call comes from one of that many, picked at random; without, from a new one.
 */
export function simulateShadow(product, scenario, repetitions) {
  const { guardrails = [], maxUnits, margin } = scenario;
  const options = { version: 2, shadow: true, metric: 'correct', guardrails, maxUnits };
  const planned = product.planRollout(options, { control: 1, hasSchema: true, scorers: ['correct'], now: 0 });
  const plan = { ...planned, margin: margin ?? planned.margin };
  const random = seeded(scenario.name);
  return Array.from({ length: repetitions }, () => trial(product, { scenario, plan, random }));
}

function trial(product, { scenario: { pair, users, guardrails }, plan, random }) {
  const epochs = [product.openRollout('', plan)];
  const [known, cells] = [new Map(), new Map()];
  const limit = users ? 10 * users : plan.maxUnits;
  for (let calls = 1; ; calls++) {
    const name = users ? Math.floor(random() * users) : calls;
    const user = known.get(name) ?? { trait: random(), unit: product.newUnit(plan, { version: 2, epoch: 0 }) };
    known.set(name, user);
    const { unit, trait } = user;
    const [control, challenger] = pair(random, trait).map((correct) => ({ signals: SIGNALS, scores: { correct } }));
    product.countUnit(cells, { unit, plan, weight: -1 });
    if (product.addMirrored(unit)) product.addPair(plan, unit, { control, challenger });
    product.countUnit(cells, { unit, plan, weight: 1 });
    if (!guardrails && control.scores.correct === challenger.scores.correct && calls < limit) continue;

    const aggregates = { epochs, ...product.toTally(product.listCells(cells), false), alarm: false };
    const ruling = product.applyRules(plan, aggregates, 0);
    if (ruling.action === 'end' || calls === limit) return { ...ruling, units: known.size };
  }
}
