export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

const full = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const relative = new Intl.RelativeTimeFormat('en', { style: 'narrow' });

export function fullTime(time: number | string): string {
  return full.format(new Date(time));
}

export function timeAgo(time: number | string): string {
  const past = Date.now() - new Date(time).getTime();
  if (past < 60_000) return 'just now';
  if (past < HOUR) return relative.format(-Math.floor(past / 60_000), 'minute');
  if (past < DAY) return relative.format(-Math.floor(past / HOUR), 'hour');
  if (past < 30 * DAY) return relative.format(-Math.floor(past / DAY), 'day');
  return new Date(time).toLocaleDateString(undefined, { dateStyle: 'medium' });
}

const PERIOD_DAYS = new Map([
  ['1d', 1],
  ['7d', 7],
  ['30d', 30],
  ['90d', 90],
]);

export const PERIODS = [...PERIOD_DAYS].map(
  ([id, days]) => [id, days === 1 ? 'Last 24 hours' : `Last ${days} days`] as const,
);

/** The start of a period, on the hour, so that asking again gives the same query. */
export function startOf(period: string): number | undefined {
  const days = PERIOD_DAYS.get(period);
  return days && Math.floor(Date.now() / HOUR) * HOUR - days * DAY;
}
