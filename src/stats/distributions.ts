/** The probability of at most `k` heads in `n` tosses of a fair coin. */
export function fairBinomialCdf(k: number, n: number): number {
  return k >= n ? 1 : incompleteBeta(0.5, n - k, k + 1);
}

/** The probability that Student's t is at least as far from zero as `t`. */
export function studentTails(t: number, degrees: number): number {
  return incompleteBeta(degrees / (degrees + t * t), degrees / 2, 0.5);
}

/** The t that leaves 5% in the two tails, by bisection between its limits at infinite degrees and at one. */
export function studentCritical(degrees: number): number {
  let [low, high] = [1.95, 12.71];
  while (high - low > 1e-10) {
    const middle = (low + high) / 2;
    if (studentTails(middle, degrees) > 0.05) low = middle;
    else high = middle;
  }
  return low;
}

/** The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22) and Lentz's method. */
function incompleteBeta(x: number, a: number, b: number): number {
  if (x <= 0) return 0;
  if (x > (a + 1) / (a + b + 2)) return 1 - incompleteBeta(1 - x, b, a);
  let [fraction, upper, lower] = [1, 1, 0];
  for (let term = 1, change = 0; Math.abs(change - 1) > 1e-14; term++) {
    const m = Math.floor(term / 2);
    const numerator = term % 2 === 0 ? m * (b - m) : -(a + m) * (a + b + m);
    const coefficient = (numerator * x) / ((a + term - 1) * (a + term));
    lower = 1 / (1 + coefficient * lower);
    upper = 1 + coefficient / upper;
    change = upper * lower;
    fraction *= change;
  }
  const logBeta = logGamma(a) + logGamma(b) - logGamma(a + b);
  return Math.exp(a * Math.log(x) + b * Math.log1p(-x) - logBeta) / (a * fraction);
}

/** Stirling's series, after stepping up to where three terms are enough. */
function logGamma(x: number): number {
  if (x < 30) return logGamma(x + 1) - Math.log(x);
  const series = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5);
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series;
}
