import { expect, test } from 'vitest';
import * as product from './product.js';
import { meetsTarget, scenarios } from './scenarios.js';
import { simulate } from './trial.js';

// Simulated users. `npm run simulate` plays every scenario 2,000 times.
test.each([
  ['Identical: rate 0.95, 90/10', 100],
  ['Identical: drift, and a ramp from 10% to 50%', 100],
  ['Gain: 0.90 to 0.95', 1000],
  ['Harm: 0.95 to 0.70, 50/50', 2000],
  ['Harm: 0.95 to 0.70, 90/10', 2000],
  ['Guardrails: 0.90 to 0.95, but reviews triple', 200],
  ['Guardrails: 0.90 to 0.95, but 50% slower', 200],
  ['Ratio: 10% of one arm lost', 200],
  ['Returning: 200 users, 10% to 50%, 0.70 to 0.90', 40],
  ['Complaints: 4% to 20%', 40],
  ['Abandoned: 1% to 12%, but more valid', 40],
  ['Late feedback: 0.70 to 0.85', 20],
  ['Shadow: independent answers, 0.95 to 0.70', 200],
  ['Shadow: the same, each user suited by one version', 20],
])('%s meets its targets over %i repetitions', (name, repetitions) => {
  const scenario = scenarios.find((it) => it.name === name);
  const trials = simulate(product, scenario, repetitions);
  expect(scenario.figures.map((measure) => measure(trials)).filter((figure) => !meetsTarget(figure))).toEqual([]);
});
