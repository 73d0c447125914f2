import { addMedia, noteMissing, type Run, type Writer } from './run.js';
import { compileLookup, type Scope } from './scope.js';
import type { Expression, Hash } from './syntax.js';
import { MediaValue, printValue, type Values } from './values.js';

// How a tag gets at its values, noting which are missing and which were used.

export interface Context {
  /** Whether this path may lead nowhere. */
  mayBeAbsent(keys: readonly string[]): boolean;
  /** The compiled partial. Asked for at render time, because a partial may include itself. */
  partial(name: string, indent: string): Writer;
  params: readonly string[];
  depth: number;
}

export type Reader = (scope: Scope, run: Run) => unknown;

export function compileReader(expression: Expression | undefined, context: Context, optional = false): Reader {
  if (expression?.type !== 'path') return () => expression?.value;
  const lookup = compileLookup(expression, context.params);
  // `{{item.note}}` under `as |item|` is the field that `{{note}}` would be.
  const { keys } = expression;
  const path = context.params.includes(keys[0] ?? '') ? keys.slice(1) : keys;
  const needed = optional || context.mayBeAbsent(path) ? undefined : nameOf(expression);
  return (scope, run) => {
    const value = lookup(scope, run.trace);
    if (value === undefined) {
      if (needed) noteMissing(run, needed);
    } else run.trace?.reached.add(value);
    return value;
  };
}

/** Notes that all of a value went into the prompt. */
export function whole<Value>(value: Value, run: Run): Value {
  if (value !== undefined) run.trace?.kept.set(value, value);
  return value;
}

/** Notes that a value was compared. An object is equal only to itself, whatever it holds. */
export function compared(value: unknown, run: Run): unknown {
  return typeof value === 'object' ? value : whole(value, run);
}

export function nameOf(expression: Expression | undefined): string {
  if (expression?.type !== 'path') return String(expression?.value);
  const { keys, from } = expression;
  return (from === 'loop' ? '@' : '') + (keys.length > 1 ? keys.join('.') : keys[0] || 'this');
}

export function compileValue(expression: Expression, context: Context, optional = false): Writer {
  const read = compileReader(expression, context, optional);
  const name = nameOf(expression);
  return (text, scope, run) => {
    const value = whole(read(scope, run), run);
    return value instanceof MediaValue ? addMedia(text, run, value.toJSON()) : text + printValue(value, name);
  };
}

/** Every argument is required, or only `needed` if that is given. */
export function compileHash(hash: Hash, context: Context, needed?: string): (scope: Scope, run: Run) => Values {
  const readers = hash.map(
    ([name, value]) => [name, compileReader(value, context, needed !== undefined && name !== needed)] as const,
  );
  return (scope, run) => Object.fromEntries(readers.map(([name, read]) => [name, read(scope, run)]));
}

/** False for an absent value, null, false, 0, empty text and an empty list. */
export function isPresent(value: unknown): boolean {
  if (typeof value !== 'object') return Boolean(value);
  if (Array.isArray(value)) return value.length > 0;
  return value instanceof Set || value instanceof Map ? value.size > 0 : value !== null;
}
