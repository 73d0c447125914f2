export const HOUR = 3_600_000;

/** The lengths, in hours, of the periods that totals are kept for. Each divides the next. */
export const SPANS = [1, 24, 768] as const;

/** The periods of one length that start in `[from, to)`. Both are in hours since the epoch. */
export interface Periods {
  span: number;
  from: number;
  to: number;
}

export function hourOf(time: number): number {
  return Math.floor(time / HOUR);
}

export function periodStart(hour: number, span: number): number {
  return Math.floor(hour / span) * span;
}

/** Covers the hours `[from, to)` exactly, with long periods in the middle and short ones at the edges. */
export function coverHours(from: number, to: number, spans: readonly number[] = SPANS): Periods[] {
  const span = spans.at(-1);
  if (span === undefined || from >= to) return [];
  const shorter = spans.slice(0, -1);
  const start = Math.ceil(from / span) * span;
  const end = periodStart(to, span);
  if (start >= end) return coverHours(from, to, shorter);
  return [...coverHours(from, start, shorter), { span, from: start, to: end }, ...coverHours(end, to, shorter)];
}
