import { randomUUID } from 'node:crypto';

let millisecond = -1;
let prefix = '';
let sequence = 0;

/** A UUIDv7 for this moment. Ids that sort by time insert several times as fast, and double as the time index. */
export function newRunId(now: number): string {
  if (now !== millisecond) {
    const hex = now.toString(16).padStart(12, '0');
    millisecond = now;
    prefix = `${hex.slice(0, 8)}-${hex.slice(8)}-`;
    sequence = 0;
  }
  // The version digit, then a counter that keeps one millisecond's runs in order.
  const ordinal = (0x7000 | (sequence++ & 0xfff)).toString(16);
  return prefix + ordinal + randomUUID().slice(18);
}
