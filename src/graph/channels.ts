import { GraphError, quoted } from './errors.js';

/** How one key of the state starts, and how it takes updates. */
export interface Channel<Value, Update = Value> {
  /** Called once for each run. With no default, the first update becomes the value. */
  default?(): Value;
  /** Returns the next value, and must not change the current one. With no reducer, an update replaces the value. */
  reducer?(current: Value, update: Update): Value;
}

/** A graph's state: a channel for each key. */
export type Channels = Record<string, Channel<unknown, unknown>>;

/** The state that nodes read. */
export type StateOf<C extends Channels> = {
  [Key in keyof C]: C[Key] extends Channel<infer Value, infer _> ? Value : never;
};

/** What a node may return. */
export type UpdateOf<C extends Channels> = {
  [Key in keyof C]?: C[Key] extends Channel<infer _, infer Update> ? Update : never;
};

/** A key that holds the last value written. */
export function replace<Value>(): Channel<Value | undefined>;
export function replace<Value>(initial: Value): Channel<Value>;
export function replace(initial?: unknown): Channel<unknown> {
  return { default: () => initial };
}

/** A list that grows by an item, or by an array of items. */
export function append<Item>(): Channel<Item[], Item | readonly Item[]> {
  return { default: () => [], reducer: (items, added) => items.concat(added as Item) };
}

/** An object whose keys are overwritten one by one, and not deeply. */
export function merge<Value extends object = Record<string, unknown>>(): Channel<Partial<Value>> {
  return { default: () => ({}), reducer: (current, update) => ({ ...current, ...update }) };
}

/** A key with a reducer of your own. */
export function reducer<Value, Update = Value>(
  reduce: (current: Value, update: Update) => Value,
  initial: () => Value,
): Channel<Value, Update> {
  return { default: initial, reducer: reduce };
}

export type State = Readonly<Record<string, unknown>>;
export type ChannelMap = ReadonlyMap<string, Channel<unknown, unknown>>;

/** What a node returned. */
export interface NodeUpdate {
  /** Absent for the run's input. */
  node?: string;
  update: unknown;
}

export function initialState(channels: ChannelMap): State {
  const state: Record<string, unknown> = {};
  for (const [key, channel] of channels) state[key] = channel.default?.();
  return state;
}

/** The state after one step's writes, taken in order. It is frozen, because parallel nodes share it. */
export function applyWrites(channels: ChannelMap, state: State, writes: readonly NodeUpdate[]): State {
  const next = { ...state };
  const replacedBy = writes.length > 1 ? new Map<string, string | undefined>() : undefined;
  for (const { node, update } of writes) {
    if (update === undefined || update === null) continue;
    if (typeof update !== 'object' || Array.isArray(update)) {
      const got = Array.isArray(update) ? 'an array' : `a ${typeof update}`;
      throw invalid(node, `gave ${got}. Give an object with some of the state's keys: ${quoted(channels.keys())}.`);
    }
    for (const key of Object.keys(update)) {
      const value = (update as State)[key];
      if (value === undefined) continue;
      const channel = channels.get(key);
      if (!channel) throw invalid(node, `wrote "${key}", which is not in the state: ${quoted(channels.keys())}.`);
      if (channel.reducer) {
        const isFirst = !channel.default && next[key] === undefined;
        next[key] = isFirst ? value : channel.reducer(next[key], value);
        continue;
      }
      const otherWriter = replacedBy?.get(key);
      if (otherWriter !== undefined) {
        throw invalid(node, `and node "${otherWriter}" both wrote "${key}" in one step. Give that key a reducer.`);
      }
      replacedBy?.set(key, node);
      next[key] = value;
    }
  }
  return Object.freeze(next);
}

function invalid(node: string | undefined, complaint: string): GraphError {
  return new GraphError('invalid_update', `${node === undefined ? 'The input' : `Node "${node}"`} ${complaint}`);
}
