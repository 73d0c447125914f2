import { own } from '../data/index.js';
import { addPart, type Loop, noteMissing, type RenderState, type VariableScope, type Writer } from './render-state.js';
import type { Expression, Hash, Path } from './syntax.js';
import { type ReadTrace, traceField } from './trace.js';
import { MediaValue, printValue, type Values } from './values.js';

/** Gives `undefined` when the path leads nowhere. */
type Lookup = (scope: VariableScope, trace: ReadTrace | undefined) => unknown;

export function loopKey({ keys, index }: Loop): unknown {
  return keys ? keys[index] : index;
}

/** `params` are the block parameters in force, which win over an inner item's field of the same name. */
function compileLookup({ keys, from, up = 0 }: Path, params: readonly string[]): Lookup {
  const [first, ...rest] = keys;
  if (from === 'loop') return loopFact(first, up);
  const find = firstKey(
    first,
    from ?? (up === 0 && first !== undefined && params.includes(first) ? 'param' : undefined),
  );
  const levels = from === 'root' ? Number.POSITIVE_INFINITY : up;
  if (levels === 0 && rest.length === 0) return find;
  return (scope, trace) => {
    let start = scope;
    for (let level = 0; level < levels && start.parent; level++) start = start.parent;
    let value = find(start, trace);
    for (const key of rest) {
      if (value === undefined) break;
      value = field(value, key, trace);
    }
    return value;
  };
}

function firstKey(key: string | undefined, from: 'this' | 'root' | 'param' | undefined): Lookup {
  if (key === undefined) return (scope) => scope.value;
  if (from === 'this' || from === 'root')
    return (scope, trace) => own(scope.names, key) ?? field(scope.value, key, trace);
  return (innermost, trace) => {
    for (let scope: VariableScope | undefined = innermost; scope; scope = scope.parent) {
      if (scope.names && Object.hasOwn(scope.names, key)) return scope.names[key];
      const value = from === 'param' ? undefined : own(scope.value, key);
      if (value === undefined) continue;
      if (trace) traceField(trace, scope.value, key);
      return value;
    }
    return undefined;
  };
}

function field(holder: unknown, key: string, trace: ReadTrace | undefined): unknown {
  const value = typeof holder === 'string' && key === 'length' ? holder.length : own(holder, key);
  if (trace && value !== undefined) traceField(trace, holder, key);
  return value;
}

function loopFact(fact: string | undefined, up: number): Lookup {
  return (innermost) => {
    let skip = up;
    for (let scope: VariableScope | undefined = innermost; scope; scope = scope.parent) {
      const { loop } = scope;
      if (!loop || skip-- > 0) continue;
      if (fact === 'index') return loop.index;
      if (fact === 'key') return loopKey(loop);
      return loop.index === (fact === 'first' ? 0 : loop.length - 1);
    }
    return undefined;
  };
}

export interface CompileContext {
  /** Whether this path may lead nowhere. */
  mayBeAbsent(keys: readonly string[]): boolean;
  /** The compiled partial. Asked for at render time, because a partial may include itself. */
  partial(name: string, indent: string): Writer;
  params: readonly string[];
  depth: number;
}

export type ValueReader<Value = unknown> = (scope: VariableScope, state: RenderState) => Value;

export function compileReader(
  expression: Expression | undefined,
  context: CompileContext,
  optional = false,
): ValueReader {
  if (expression?.type !== 'path') return () => expression?.value;
  const lookup = compileLookup(expression, context.params);
  // `{{item.note}}` under `as |item|` is the field that `{{note}}` would be.
  const { keys } = expression;
  const path = context.params.includes(keys[0] ?? '') ? keys.slice(1) : keys;
  const needed = optional || context.mayBeAbsent(path) ? undefined : expressionName(expression);
  return (scope, state) => {
    const value = lookup(scope, state.trace);
    if (value === undefined) {
      if (needed) noteMissing(state, needed);
    } else state.trace?.reached.add(value);
    return value;
  };
}

/** Notes that all of a value went into the prompt. */
export function markPrinted<Value>(value: Value, state: RenderState): Value {
  if (value !== undefined) state.trace?.kept.set(value, value);
  return value;
}

/** Notes that a value was compared. An object is equal only to itself, whatever it holds. */
export function markCompared(value: unknown, state: RenderState): unknown {
  return typeof value === 'object' ? value : markPrinted(value, state);
}

export function expressionName(expression: Expression | undefined): string {
  if (expression?.type !== 'path') return String(expression?.value);
  const { keys, from } = expression;
  return (from === 'loop' ? '@' : '') + (keys.length > 1 ? keys.join('.') : keys[0] || 'this');
}

export function compileValue(expression: Expression, context: CompileContext, optional = false): Writer {
  const read = compileReader(expression, context, optional);
  const name = expressionName(expression);
  return (text, scope, state) => {
    const value = markPrinted(read(scope, state), state);
    return value instanceof MediaValue ? addPart(text, state, value.toJSON()) : text + printValue(value, name);
  };
}

/** Every argument is required, or only `needed` if that is given. */
export function compileHash(hash: Hash, context: CompileContext, needed?: string): ValueReader<Values> {
  const readers = hash.map(
    ([name, value]) => [name, compileReader(value, context, needed !== undefined && name !== needed)] as const,
  );
  return (scope, state) => Object.fromEntries(readers.map(([name, read]) => [name, read(scope, state)]));
}

/** False for an absent value, null, false, 0, empty text and an empty list. */
export function isPresent(value: unknown): boolean {
  if (typeof value !== 'object') return Boolean(value);
  if (Array.isArray(value)) return value.length > 0;
  return value instanceof Set || value instanceof Map ? value.size > 0 : value !== null;
}
