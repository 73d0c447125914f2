/** The value that leaves 5% in the two tails of the normal distribution. */
export const Z = 1.959963984540054;

/** The probability of at most `k` heads in `n` tosses of a fair coin. */
export function fairBinomialCdf(k: number, n: number): number {
  return k >= n ? 1 : incompleteBeta(0.5, n - k, k + 1);
}

/** The probability that Student's t is at least as far from zero as `t`. */
export function studentTails(t: number, degrees: number): number {
  return incompleteBeta(degrees / (degrees + t * t), degrees / 2, 0.5);
}

/** The t that leaves 5% in the two tails. The tails are convex, so Newton's steps climb to it from the normal's value. */
export function studentCritical(degrees: number): number {
  const logPeak = -logBeta(degrees / 2, 0.5) - Math.log(degrees) / 2;
  let t = Z;
  for (let step = 1; step > 1e-6; t += step) {
    const density = Math.exp(logPeak - ((degrees + 1) / 2) * Math.log1p((t * t) / degrees));
    step = (studentTails(t, degrees) - 0.05) / (2 * density);
  }
  return t;
}

/** The lower end of Clopper and Pearson's exact 95% interval for a rate of `k` in `n`, by bisection. */
export function leastRate(k: number, n: number): number {
  let [low, high] = [0, k === 0 ? 0 : 1];
  while (high - low > 1e-10) {
    const middle = (low + high) / 2;
    if (incompleteBeta(middle, k, n - k + 1) < 0.025) low = middle;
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
  return Math.exp(a * Math.log(x) + b * Math.log1p(-x) - logBeta(a, b)) / (a * fraction);
}

function logBeta(a: number, b: number): number {
  return logGamma(a) + logGamma(b) - logGamma(a + b);
}

/** Stirling's series, after stepping up to where three terms are enough. */
function logGamma(x: number): number {
  if (x < 30) return logGamma(x + 1) - Math.log(x);
  const series = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5);
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series;
}
