// Tests on the mean of paired differences, by betting on each one in turn. A gambler who bets against the truth is
// unlikely ever to multiply their stake by 1/α, so the tests hold at every look and at any sample size.

/** Differences from −1 to 1, each with how many units had it. */
export type Histogram = readonly { difference: number; units: number }[];

export interface Bet {
  /** The chance of a false finding on one side. */
  alpha: number;
  /** The fractions of their wealth that gamblers stake on each unit. Their mean wealth is the evidence. */
  stakes: readonly number[];
}

/** Small stakes find a small gain among noisy answers, and large ones a gain where most answers agree. */
export const STAKES: readonly number[] = [0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8];
/** For showing that a loss is small, where nearly every difference is 0. */
export const BOLD_STAKES: readonly number[] = [...STAKES, ...STAKES.map(() => 0.95)];

const STEPS = 10;

/**
 * Shares a difference between the two nearest tenths, keeping its mean, so that a histogram stays small. That only
 * adds spread, which lowers every gambler's wealth, so the tests stay valid.
 */
export function toHistogram(difference: number): Histogram {
  const position = Math.round(Math.min(1, Math.max(-1, difference)) * STEPS * 1e6) / 1e6;
  const below = Math.floor(position);
  return [
    { difference: below / STEPS, units: below + 1 - position },
    { difference: (below + 1) / STEPS, units: position - below },
  ].filter(({ units }) => units > 0);
}

/** Whether the true mean is shown to be above `mean`. */
export function isAbove(histogram: Histogram, mean: number, { alpha, stakes }: Bet): boolean {
  if (mean <= -1) return mean < -1;
  let wealth = 0;
  for (const stake of stakes) {
    let growth = 0;
    for (const { difference, units } of histogram) {
      growth += units * Math.log1p((stake * (difference - mean)) / (1 + mean));
    }
    wealth += Math.exp(growth) / stakes.length;
  }
  return wealth >= 1 / alpha;
}

/** Whether the true mean is shown to be below `mean`. */
export function isBelow(histogram: Histogram, mean: number, bet: Bet): boolean {
  return isAbove(negated(histogram), -mean, bet);
}

/** The means that neither test rules out, so it excludes 0 exactly when one of them decides on the sign. */
export function bettingInterval(histogram: Histogram, bet: Bet): [low: number, high: number] {
  return [lowerBound(histogram, bet), -lowerBound(negated(histogram), bet)];
}

function lowerBound(histogram: Histogram, bet: Bet): number {
  let [low, high] = [-1, 1];
  while (high - low > 1e-7) {
    const middle = (low + high) / 2;
    if (isAbove(histogram, middle, bet)) low = middle;
    else high = middle;
  }
  return low;
}

function negated(histogram: Histogram): Histogram {
  return histogram.map(({ difference, units }) => ({ difference: -difference, units }));
}
