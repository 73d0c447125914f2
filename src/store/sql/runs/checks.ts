import { InputError } from '../../../core/index.js';
import { LAST_TIME } from './run-id.js';

export function oneOf<T extends string>(field: string, value: T, allowed: readonly T[]): T {
  if (allowed.includes(value)) return value;
  throw new InputError(`${field} must be one of ${allowed.join(', ')}; got ${JSON.stringify(value)}.`);
}

export function checkTime(field: string, time: number): number {
  if (typeof time === 'number' && time >= 0 && time <= LAST_TIME) return time;
  throw new InputError(`${field} must be a time in milliseconds since 1970; got ${String(time)}.`);
}
