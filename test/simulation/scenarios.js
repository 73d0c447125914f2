// Each arm maps a metric to a function that draws one simulated unit's value. The first arm is the control.
const rate = (p) => (random) => (random() < p ? 1 : 0);
const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
const logLatency = (factor) => (random) => Math.log(1000 * factor) + normal(random);
const logNormal = (random) => Math.exp(normal(random));
const drifting = (random, progress) => (random() < 0.9 - 0.2 * progress ? 1 : 0);

/** The mean of a user's runs, five on average, at a rate of 0.8 and a correlation of 0.43 (a Pólya urn). */
function returningUser(random) {
  const weight = 1 / 0.43 - 1;
  let [runs, passes] = [0, 0];
  do {
    if (random() < (0.8 * weight + passes) / (weight + runs)) passes++;
    runs++;
  } while (random() < 0.8);
  return passes / runs;
}

const rates = (...ps) => ps.map((p) => ({ valid: rate(p) }));
const twice = (arm) => [arm, arm];
const guarded = (valid, review = 0.05, slower = 1) => ({
  valid: rate(valid),
  review: rate(review),
  latency: logLatency(slower),
});

const percent = (label, test) => (trials) => ({ label, value: (100 * trials.filter(test).length) / trials.length });
const quantile = (label, field, q) => (trials) => ({
  label,
  value: trials.map((trial) => trial[field]).sort((a, b) => a - b)[Math.floor(q * trials.length)],
});
const atMost = (measure, max) => (trials) => ({ ...measure(trials), max });
const atLeast = (measure, min) => (trials) => ({ ...measure(trials), min });

const promoted = percent('% promoted', ({ state }) => state === 'promoted');
const rolledBack = percent('% rolled back', ({ state }) => state === 'rolled-back');
const decided = percent('% false decisions', ({ state, harmful }) => state === 'promoted' || harmful.length > 0);
const alarmed = percent('% alarmed', ({ alarm }) => alarm);
const medianUnits = quantile('median units', 'units', 0.5);

// A margin of 0 switches off "no difference", so that every look up to the limit is a chance to err.
const identical = (name, setup) => ({
  name: `Identical: ${name}`,
  margin: 0,
  ...setup,
  figures: [atMost(decided, 5), atMost(promoted, 3)],
});
const gain = (name, setup, units) => ({
  name: `Gain: ${name}`,
  margin: 0,
  ...setup,
  figures: [
    atLeast(
      percent('% promoted', ({ version }) => version === setup.arms.length),
      98,
    ),
    atMost(medianUnits, units),
  ],
});
const harm = (name, share, [median, p95]) => ({
  name: `Harm: 0.95 to 0.70, ${name}`,
  share,
  arms: rates(0.95, 0.7),
  figures: [
    atLeast(rolledBack, 100),
    atMost(quantile('median users exposed', 'exposed', 0.5), median),
    atMost(quantile('p95 users exposed', 'exposed', 0.95), p95),
  ],
});
const withGuardrails = (name, challenger, figures) => ({
  name: `Guardrails: ${name}`,
  guardrails: ['review', 'latency'],
  arms: [guarded(0.9), challenger],
  figures,
});
const ratio = (name, setup, figures) => ({
  name: `Ratio: ${name}`,
  arms: [{}, {}],
  untilAlarm: true,
  ...setup,
  figures,
});

// These play whole days. Each of `users` calls once a day, `newUsers` come each day and call once, and `shares` is by day.
const HOUR = 3_600_000;
const RAMP = { 0: 0.1, 2: 0.5 };
const STEPS = { 0: 0.05, 2: 0.1, 4: 0.25, 7: 0.5, 14: 0.6 };
/** With `steady`, that fraction of a user's calls go the way that they always do for this user. */
const scored =
  (control, challenger, steady = 0) =>
  (random, { version, trait }) => ({
    correct: Number((random() < steady ? trait : random()) < (version === 1 ? control : challenger)),
  });
const driftingScores = (random, { day }) => ({ correct: Number(random() < 0.9 - day / 140) });
const complaints =
  (control, challenger) =>
  (random, { version }) =>
    random() < (version === 1 ? control : challenger) ? { correct: 0 } : {};
/** The challenger gives valid answers more often, if `gain` is set. Callers give up at these rates. */
const abandoned =
  (control, challenger, gain = 0) =>
  (random, { version }) =>
    random() < (version === 1 ? control : challenger)
      ? { outcome: 'failed', aborted: true }
      : { outcome: random() < 0.85 + (version - 1) * gain ? 'clean' : 'reasked' };
/** Half of the runs get feedback: bad after 4 hours on average, and good after 16. */
const lateScores =
  (control, challenger) =>
  (random, { version }) => {
    const correct = Number(random() < (version === 1 ? control : challenger));
    return random() < 0.5 ? {} : { correct, delay: -Math.log(1 - random()) * (correct ? 16 : 4) * HOUR };
  };
/** The challenger gives valid answers more often. 2% of runs get a thumb, which is up at these rates. */
const rareThumbs = (control, challenger) => ({
  metric: 'valid',
  feedback: { correct: 0.02 },
  newUsers: 400,
  call: (random, { version }) => ({
    outcome: random() < (version === 1 ? 0.9 : 0.95) ? 'clean' : 'reasked',
    correct: random() < 0.02 ? Number(random() < (version === 1 ? control : challenger)) : undefined,
  }),
});
const medianDays = quantile('median days', 'days', 0.5);
const wrong = (...states) =>
  atMost(
    percent('% false decisions', ({ state }) => states.includes(state)),
    5,
  );
const alike = (name, setup) => ({ name, ...setup, figures: [wrong('promoted', 'rolled-back')] });
const better = (name, setup) => ({
  name,
  days: 14,
  ...setup,
  figures: [wrong('rolled-back', 'no-difference'), atLeast(promoted, 90), medianDays],
});
const worse = (name, setup) => ({
  name,
  ...setup,
  figures: [wrong('promoted', 'no-difference'), atLeast(rolledBack, 90), medianDays],
});

const independent = (before, after) => (random) => [rate(before)(random), rate(after)(random)];
/** The challenger alone is right on `wins` of the calls, and the control alone on `losses`. */
const disagreeing = (wins, losses) => (random) => {
  const draw = random();
  return [Number(draw >= wins), Number(draw < wins || draw >= wins + losses)];
};
/** Half of the users do better on one version and half on the other, so a user's calls are far from independent. */
const partisan = (random, trait) => (trait < 0.5 ? independent(0.5, 0.9) : independent(0.9, 0.5))(random);
const shadow = (name, setup, ...figures) => ({ name: `Shadow: ${name}`, margin: 0, ...setup, figures });

export const scenarios = [
  identical('rate 0.5', { arms: rates(0.5, 0.5) }),
  identical('rate 0.9', { arms: rates(0.9, 0.9) }),
  identical('rate 0.99', { arms: rates(0.99, 0.99) }),
  identical('rate 0.95, 90/10', { arms: rates(0.95, 0.95), share: 0.1 }),
  identical('rate 0.99, 90/10', { arms: rates(0.99, 0.99), share: 0.1 }),
  identical('4 arms at 0.8', { arms: rates(0.8, 0.8, 0.8, 0.8), share: 0.75 }),
  identical('log-normal cost, 90/10', { metric: 'cost', arms: twice({ cost: logNormal }), share: 0.1 }),
  identical('log-normal latency, 90/10', { metric: 'latency', arms: twice({ latency: logLatency(1) }), share: 0.1 }),
  identical('both drift from 0.9 to 0.7', { arms: twice({ valid: drifting }) }),
  identical('drift, and a ramp from 10% to 50%', { arms: twice({ valid: drifting }), share: 0.1, rampTo: 0.5 }),
  identical('5 correlated runs a user', { arms: twice({ valid: returningUser }) }),
  gain('0.70 to 0.75', { arms: rates(0.7, 0.75) }, 2700),
  gain('0.90 to 0.95', { arms: rates(0.9, 0.95) }, 950),
  gain('one of 4 arms, 0.70 to 0.75', { arms: rates(0.7, 0.7, 0.7, 0.75), share: 0.75 }, 6900),
  gain(
    'latency 10% lower',
    { metric: 'latency', arms: [{ latency: logLatency(1) }, { latency: logLatency(0.9) }] },
    3300,
  ),
  harm('50/50', 0.5, [70, 120]),
  harm('90/10', 0.1, [47, 78]),
  withGuardrails('0.90 to 0.95, nothing else changes', guarded(0.95), [promoted, medianUnits]),
  withGuardrails('0.90 to 0.95, but reviews triple', guarded(0.95, 0.15), [atMost(promoted, 0.5), medianUnits]),
  withGuardrails('0.90 to 0.95, but 50% slower', guarded(0.95, 0.05, 1.5), [atMost(promoted, 0.5), medianUnits]),
  withGuardrails('identical at 0.9', guarded(0.9), [
    atMost(decided, 5),
    percent('% no difference', ({ state }) => state === 'no-difference'),
    medianUnits,
  ]),
  ratio('nothing lost, 50/50', {}, [atMost(alarmed, 0.3)]),
  ratio('nothing lost, 90/10', { share: 0.1 }, [atMost(alarmed, 0.3)]),
  ratio('10% of one arm lost', { lost: 0.1 }, [alarmed, atMost(medianUnits, 6700)]),
  alike('Returning: 200 users, 10% to 50%, identical', { users: 200, shares: RAMP, call: scored(0.7, 0.7) }),
  alike('Returning: the same, with steady users', { users: 200, shares: RAMP, call: scored(0.7, 0.7, 0.65) }),
  alike('Returning: 400 users, 4 raises, both drift', { users: 400, shares: STEPS, call: driftingScores }),
  better('Returning: 200 users, 10% to 50%, 0.70 to 0.90', { users: 200, shares: RAMP, call: scored(0.7, 0.9) }),
  better('Returning: that gain, with steady users', { users: 200, shares: RAMP, call: scored(0.7, 0.9, 0.65) }),
  alike('Complaints: 4% on both', { newUsers: 400, call: complaints(0.04, 0.04) }),
  worse('Complaints: 4% to 20%', { newUsers: 400, call: complaints(0.04, 0.2) }),
  worse('Complaints: 4% to 8%, 200 returning users', { users: 200, call: complaints(0.04, 0.08) }),
  alike('Abandoned: 5% on both', { metric: 'valid', newUsers: 400, call: abandoned(0.05, 0.05) }),
  worse('Abandoned: 1% to 12%, but more valid', { metric: 'valid', newUsers: 400, call: abandoned(0.01, 0.12, 0.1) }),
  better('Rare thumbs: 80% up on both, and more valid', { ...rareThumbs(0.8, 0.8), days: 28 }),
  { name: 'Rare thumbs: 80% up to 30%, but more valid', ...rareThumbs(0.8, 0.3), figures: [promoted, rolledBack] },
  { name: 'Rare thumbs: 80% up to 50%, but more valid', ...rareThumbs(0.8, 0.5), figures: [promoted, rolledBack] },
  alike('Late feedback: identical at 0.7', { newUsers: 400, call: lateScores(0.7, 0.7) }),
  better('Late feedback: 0.70 to 0.85', { newUsers: 400, call: lateScores(0.7, 0.85) }),
  shadow('independent answers at 0.7', { pair: independent(0.7, 0.7), maxUnits: 5000 }, atMost(decided, 5)),
  shadow('the same, from 200 returning users', { pair: independent(0.7, 0.7), users: 200 }, atMost(decided, 5)),
  shadow('the same, each user suited by one version', { pair: partisan, users: 200 }, atMost(decided, 5)),
  shadow(
    'independent answers, 0.70 to 0.75',
    { pair: independent(0.7, 0.75) },
    atLeast(promoted, 98),
    atMost(medianUnits, 1700),
  ),
  shadow(
    'independent answers, 0.95 to 0.70',
    { pair: independent(0.95, 0.7) },
    atLeast(rolledBack, 100),
    atMost(medianUnits, 50),
  ),
  shadow('9% of answers better and 1% worse', { pair: disagreeing(0.09, 0.01) }, promoted, atMost(medianUnits, 150)),
  shadow(
    'that, with the default guardrails',
    { pair: disagreeing(0.09, 0.01), guardrails: ['failure', 'cost'] },
    promoted,
    medianUnits,
  ),
  shadow('that gain, from 100 returning users', { pair: disagreeing(0.09, 0.01), users: 100 }, promoted),
];

export const meetsTarget = ({ value, min = -Infinity, max = Infinity }) => value >= min && value <= max;
