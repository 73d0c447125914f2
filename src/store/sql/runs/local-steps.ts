// The hours and days of a time zone, made from totals that are kept by UTC's hours.
import { InputError } from '../../../core/index.js';
import { remember } from '../../../data/index.js';
import type { TotalRow } from '../db/tables.js';
import { HOUR, HOUR_PARTS, MINUTE, type Periods } from './totals.js';

/** No zone keeps an offset for less than this many hours. */
const SEASON = 30 * 24;

export interface LocalSteps {
  /** When the hour or the day that a time is in began. */
  startOf(time: number): number;
  /** The totals that it takes to cut the hours `[from, to)` where this zone's own hours begin. */
  cover(from: number, to: number): Periods[];
}

export function localSteps(timeZone: string, step: 'hour' | 'day'): LocalSteps {
  const days = formatIn(timeZone, {});
  const minutes = formatIn(timeZone, { minute: 'numeric' });
  const minuteAt = (time: number): number => Number(minutes.format(time));
  const hourStart = (time: number): number => time - minuteAt(time) * MINUTE;
  const starts = new Map<number, number>();
  const startOf = (time: number): number =>
    remember(starts, time, () => {
      const hour = hourStart(time);
      const before = hour - MINUTE;
      return step === 'day' && days.format(before) === days.format(hour) ? startOf(before) : hour;
    });

  return {
    startOf,
    cover(from, to) {
      const samples = Array.from({ length: Math.ceil((to - from) / SEASON) }, (_, at) => from + at * SEASON);
      const firstCut = Math.min(...[...samples, to].map((hour) => 60 - minuteAt(hour * HOUR)));
      const parts = HOUR_PARTS.filter((minute) => minute >= firstCut);
      return [1, ...parts.map((minute) => -minute)].map((span) => ({ span, from, to }));
    },
  };
}

function formatIn(timeZone: string, options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en', { ...options, timeZone });
  } catch {
    throw new InputError(`"${timeZone}" is not a time zone. Give a name such as Europe/Paris.`);
  }
}

/** Each row with the time that it starts at. A part of an hour is also taken out of that hour, so that it counts once. */
export function splitHours(rows: readonly TotalRow[]): (TotalRow & { at: number })[] {
  const keyOf = ({ span, period, version, simulated }: TotalRow): string => `${span} ${period} ${version} ${simulated}`;
  // Runs from before parts were kept stay in their whole hour, and so must feedback that comes for them later.
  const counted = new Set(rows.filter(({ signal }) => ['runs', 'aborted', 'simulated'].includes(signal)).map(keyOf));
  return rows.flatMap((row) => {
    const { span, period, n, sum, sum_sq } = row;
    const at = period * HOUR;
    if (span > 0) return { ...row, at };
    if (!counted.has(keyOf(row))) return [];
    return [
      { ...row, at: at - span * MINUTE },
      { ...row, at, n: -n, sum: -sum, sum_sq: -sum_sq },
    ];
  });
}
