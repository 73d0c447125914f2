const STEPS = 4;
/** The least that an axis spans, as a fraction of its values, so that a difference too small to read looks small too. */
const LEAST_SPAN = 0.1;

/** Round values that take in all of these, and go neither below zero, unless one does, nor above `ceiling`. */
export function ticksFor(values: readonly number[], ceiling = Infinity): number[] {
  const [least, most] = values.length > 0 ? [Math.min(...values), Math.max(...values)] : [0, 0];
  const span = Math.max(most - least, LEAST_SPAN * Math.max(Math.abs(least), Math.abs(most))) || 1;
  const margin = (span - (most - least)) / 2;
  const low = Math.max(least - margin, least < 0 ? -Infinity : 0);
  const high = Math.min(most + margin, ceiling);
  const unit = 10 ** Math.floor(Math.log10(span / STEPS));
  const step = unit * ([1, 2, 5].find((times) => times * unit >= span / STEPS) ?? 10);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, at) => Number(((first + at) * step).toPrecision(12)));
}
