import { MediaValue, printJson, printValue, type Values } from './values.js';

/** What one render read. Objects are known by identity, so it does not matter by which name they were reached. */
export interface ReadTrace {
  /** The keys that were read of each object. */
  fields: Map<unknown, Set<string>>;
  /** Lists and objects that a loop went through. */
  looped: Set<unknown>;
  /** Every value that a tag's path led to. */
  reached: Set<unknown>;
  /** Those that were printed or compared, with what to keep of each. */
  kept: Map<unknown, unknown>;
}

export function startTrace(): ReadTrace {
  return { fields: new Map(), looped: new Set(), reached: new Set(), kept: new Map() };
}

export function traceField({ fields }: ReadTrace, holder: unknown, key: string): void {
  fields.set(holder, (fields.get(holder) ?? new Set<string>()).add(key));
}

/** A detached JSON value that prints as `value` does. */
export function snapshot(value: unknown): unknown {
  if (typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return value;
  return typeof value === 'object' ? JSON.parse(printJson(value, 'A variable')) : printValue(value, 'A variable');
}

const MASK = '*';

/** Whether this is what `usedValues` leaves of a text that was only tested or measured. */
export function isMasked(value: unknown): boolean {
  return typeof value === 'string' && value !== '' && value.replaceAll(MASK, '') === '';
}

/** Stands for a value that was only tested: it has its type and its truth, and tells nothing else. */
function truthOf(value: unknown): unknown {
  if (typeof value === 'string') return value && MASK;
  return typeof value === 'boolean' || value === null ? value : Number(Boolean(value));
}

/** A copy of `value` with only what the trace says was read. */
export function copyRead(value: unknown, trace: ReadTrace, ancestors: readonly unknown[] = []): unknown {
  if (trace.kept.has(value)) return snapshot(trace.kept.get(value));
  if (typeof value === 'function') return true;
  // Of a text, only the length may have been read.
  if (typeof value === 'string' && trace.fields.has(value)) return MASK.repeat(value.length);
  if (typeof value !== 'object' || value === null) return trace.reached.has(value) ? truthOf(value) : null;
  if (value instanceof MediaValue) return snapshot(value);

  const isLooped = trace.looped.has(value);
  const read = trace.fields.get(value);
  // Inside a cycle, an object is copied once more, without the objects that it holds.
  const isRepeat = ancestors.includes(value);
  const path = [...ancestors, value];
  const copy = (item: unknown): unknown =>
    isRepeat && typeof item === 'object' && item && !trace.kept.has(item) ? {} : copyRead(item, trace, path);

  if (Array.isArray(value) || value instanceof Set || (value instanceof Map && !isLooped)) {
    const items = [...value.values()];
    const shown = isLooped || read ? items : items.slice(0, 1);
    return shown.map((item, index) => (isLooped || read?.has(String(index)) ? copy(item) : null));
  }
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [key, copy(item)]));
  const keys = isLooped ? Object.keys(value) : [...(read ?? [])];
  return Object.fromEntries(keys.map((key) => [key, copy((value as Values)[key])]));
}
