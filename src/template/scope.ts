import { own } from '../data/index.js';
import type { Path } from './syntax.js';
import { type Trace, traceField } from './trace.js';
import type { Values } from './values.js';

/** One level of the data that names are looked up in: the variables at the root, then an item for each open block. */
export interface Scope {
  value: unknown;
  parent: Scope | undefined;
  /** Block parameters, or a partial's `name=value` arguments. */
  names: Values | undefined;
  loop: Loop | undefined;
}

export interface Loop {
  index: number;
  length: number;
  /** Set when the loop is over an object. */
  keys: readonly unknown[] | undefined;
}

/** Gives `undefined` when the path leads nowhere. */
export type Lookup = (scope: Scope, trace: Trace | undefined) => unknown;

export function enter(parent: Scope | undefined, value: unknown, names?: Values, loop?: Loop): Scope {
  return { value, parent, names, loop };
}

export function loopKey({ keys, index }: Loop): unknown {
  return keys ? keys[index] : index;
}

/** `params` are the block parameters in force, which win over an inner item's field of the same name. */
export function compileLookup({ keys, from, up = 0 }: Path, params: readonly string[]): Lookup {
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
    for (let scope: Scope | undefined = innermost; scope; scope = scope.parent) {
      if (scope.names && Object.hasOwn(scope.names, key)) return scope.names[key];
      const value = from === 'param' ? undefined : own(scope.value, key);
      if (value === undefined) continue;
      if (trace) traceField(trace, scope.value, key);
      return value;
    }
    return undefined;
  };
}

function field(holder: unknown, key: string, trace: Trace | undefined): unknown {
  const value = typeof holder === 'string' && key === 'length' ? holder.length : own(holder, key);
  if (trace && value !== undefined) traceField(trace, holder, key);
  return value;
}

function loopFact(fact: string | undefined, up: number): Lookup {
  return (innermost) => {
    let skip = up;
    for (let scope: Scope | undefined = innermost; scope; scope = scope.parent) {
      const { loop } = scope;
      if (!loop || skip-- > 0) continue;
      if (fact === 'index') return loop.index;
      if (fact === 'key') return loopKey(loop);
      return loop.index === (fact === 'first' ? 0 : loop.length - 1);
    }
    return undefined;
  };
}
