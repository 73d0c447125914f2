import { seeded } from '../support/random.js';

const HOUR = 3_600_000;
const LOOK_EVERY = 6 * HOUR;
const RUN = {
  outcome: 'clean',
  aborted: false,
  model: null,
  fellBack: false,
  retries: 0,
  cost: 1,
  reviewReasons: [],
  ungrounded: null,
};

/**
 * Plays simulated users day by day through the product's assignment, sums and rules, with its default guardrails. Only
 * the store is left out. `call(random, { version, trait })` makes one call, where `trait` is fixed for a user.
 */
export function simulateDays(product, scenario, repetitions) {
  const random = seeded(scenario.name);
  const { shares = { 0: 0.5 }, metric = 'correct', feedbackWindow, feedback, days = 28 } = scenario;
  const options = { version: 2, share: shares[0], metric, feedbackWindow, maxDays: days };
  const plan = product.planRollout(options, { control: 1, hasSchema: true, meanCost: 1, feedback, now: 0 });
  const splits = [product.openRollout('', plan)];
  for (const share of Object.values(shares).slice(1)) splits.push(product.changeShare(splits.at(-1), share));
  return Array.from({ length: repetitions }, (_, index) =>
    trial(product, {
      scenario,
      plan,
      random,
      splits: splits.map((split) => ({ ...split, id: `${scenario.name} ${index}` })),
    }),
  );
}

function trial(product, { scenario, plan, splits, random }) {
  const { shares = { 0: 0.5 }, users = 0, newUsers = 0, call } = scenario;
  const regulars = Array.from({ length: users }, (_, index) => ({ name: `regular-${index}`, trait: random() }));
  const cells = new Map();
  const change = (unit, edit) => {
    product.countUnit(cells, { unit, plan, weight: -1 });
    edit();
    product.countUnit(cells, { unit, plan, weight: 1 });
  };
  /** What happens later, by the look that first sees it. */
  const later = [];
  const schedule = (look, delay, event) => {
    const due = look + Math.ceil(delay / LOOK_EVERY);
    later[due] ??= [];
    later[due].push(event);
  };
  let [seen, alarm] = [0, false];

  for (let look = 0; ; look++) {
    const day = look / 4;
    const epochs = splits.slice(0, Object.keys(shares).filter((from) => from <= day).length);
    const split = epochs.at(-1);
    const callers = regulars.filter((_, index) => index % 4 === look % 4);
    for (let index = 0; index < newUsers / 4; index++) callers.push({ name: `new-${seen++}`, trait: random() });

    for (const user of callers) {
      const version = product.assign(split, user.name);
      if (user.unit?.epoch !== split.epoch) {
        const unit = product.newUnit(plan, { version, epoch: split.epoch, returned: user.unit !== undefined });
        product.countUnit(cells, { unit, plan, weight: 1 });
        if (unit.waiting)
          schedule(look, plan.feedbackWindow, () => change(unit, () => Object.assign(unit, { waiting: false })));
        user.unit = unit;
      }
      const { unit } = user;
      const { correct, delay = 0, ...run } = call(random, { version, trait: user.trait, day });
      const score = () => product.addFeedback(plan, unit, { metric: 'correct', value: correct, before: null, delay });
      change(unit, () => {
        product.addRun(plan, unit, { ...RUN, latencyMs: 800 + 400 * random(), ...run });
        if (correct !== undefined && delay === 0) score();
      });
      if (correct !== undefined && delay > 0) schedule(look, delay, () => change(unit, score));
    }
    for (const event of later[look] ?? []) event();

    const all = product.listCells(cells);
    const aggregates = { epochs, ...product.toTally(all, false), settled: product.toTally(all, true), alarm };
    const now = (look + 1) * LOOK_EVERY;
    const ruling = product.applyRules(plan, aggregates, now);
    alarm = ruling.alarm;
    if (ruling.action === 'end' || now >= plan.maxDays * 24 * HOUR) return { ...ruling, days: now / (24 * HOUR) };
  }
}
