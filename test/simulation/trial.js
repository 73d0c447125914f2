import { seeded } from '../support/random.js';
import { simulateDays } from './days.js';
import { simulateShadow } from './shadows.js';

const LOOK_EVERY = 20;
const CONTROL = 1;

/**
 * Plays a scenario's simulated users through the product's rules, looking every 20 units, until the rollout ends.
 * `product` is the module product.ts, which plain Node cannot import.
 */
export function simulate(product, scenario, repetitions) {
  if (scenario.pair) return simulateShadow(product, scenario, repetitions);
  if (scenario.call) return simulateDays(product, scenario, repetitions);
  const { arms, share = 0.5, metric = 'valid', guardrails = [], margin } = scenario;
  const versions = arms.slice(1).map((_, index) => CONTROL + 1 + index);
  const facts = { control: CONTROL, hasSchema: true, meanCost: 1, now: 0 };
  const planned = product.planRollout({ versions, share, metric, guardrails, auto: true }, facts);
  const plan = { ...planned, margin: margin ?? planned.margin };
  const epochs = [product.openRollout('simulated', plan)];
  if (scenario.rampTo) epochs.push(product.changeShare(epochs[0], scenario.rampTo));
  const random = seeded(scenario.name);
  return Array.from({ length: repetitions }, () => trial(product, { scenario, plan, epochs, random }));
}

function trial(product, { scenario, plan, epochs, random }) {
  const aggregates = { epochs: [], units: [], cells: [], alarm: false };
  const open = (split) => {
    aggregates.epochs.push(split);
    let edge = 0;
    return scenario.arms.map((draws, index) => {
      const [version, epoch] = [CONTROL + index, split.epoch];
      const count = { version, epoch, n: 0 };
      const cells = Object.keys(draws).map((metric) => ({ version, epoch, metric, n: 0, sum: 0, sumSq: 0 }));
      aggregates.units.push(count);
      aggregates.cells.push(...cells);
      edge += product.shareOf(split, version);
      return { edge, count, cells, draws: Object.values(draws), lost: index > 0 ? (scenario.lost ?? 0) : 0 };
    });
  };

  let arms = open(epochs[0]);
  let exposed = 0;
  const dropped = [];
  for (let units = 1; ; units++) {
    const position = random();
    let index = 0;
    while (index < arms.length - 1 && position >= arms[index].edge) index++;
    const arm = arms[index];
    if (index > 0) exposed++;
    if (arm.lost === 0 || random() >= arm.lost) record(arm, random, units / plan.maxUnits);
    if (units % LOOK_EVERY !== 0) continue;

    // `decide` is these rules plus wording and evidence, which are only worth making at the last look.
    const { action, alarm, harmful } = product.applyRules(plan, aggregates, 0);
    if (action === 'end' || (alarm && scenario.untilAlarm) || units === plan.maxUnits) {
      const { evidence, reason, ...ruling } = product.decide(plan, aggregates, 0);
      return { ...ruling, harmful: [...dropped, ...ruling.harmful], units, exposed };
    }
    aggregates.alarm = alarm;
    if (action === 'drop') {
      dropped.push(...harmful);
      arms = open(product.dropArms(aggregates.epochs.at(-1), harmful));
    } else if (epochs[1] && units === plan.maxUnits / 2) arms = open(epochs[1]);
  }
}

function record({ count, cells, draws }, random, progress) {
  count.n++;
  for (let index = 0; index < cells.length; index++) {
    const value = draws[index](random, progress);
    const cell = cells[index];
    cell.n++;
    cell.sum += value;
    cell.sumSq += value * value;
  }
}
