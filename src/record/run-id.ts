import { InputError } from '../core/index.js';

export const UUID_V7 = /^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}$/;

/** The last millisecond of the year 9999, after which ISO dates stop sorting as text. */
export const LAST_TIME = 253_402_300_799_999;

export function checkTime(time: unknown): number {
  if (typeof time === 'number' && time >= 0 && time <= LAST_TIME) return time;
  throw new InputError(`createdAt must be a time in milliseconds since 1970; got ${String(time)}.`);
}

export function isRunId(id: unknown): id is string {
  return typeof id === 'string' && UUID_V7.test(id);
}

/** Sorts after the id of every earlier run and before all others, which makes the primary key the time index. */
export function firstIdAt(time: number): string {
  const hex = Math.ceil(Math.min(Math.max(time, 0), LAST_TIME))
    .toString(16)
    .padStart(12, '0');
  return `${hex.slice(0, 8)}-${hex.slice(8)}`;
}
