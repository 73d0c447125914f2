import { PRODUCTION } from '../catalog/index.js';
import { InputError } from '../core/index.js';
import { checkTime, isRunId } from './run-id.js';
import { MAX_INTEGER, storableJson, storableName, storableText } from './storable.js';
import { areTags, TAGS_RULE, tagsAsText } from './tags.js';

export const SOURCES = ['live', 'eval', 'judge', 'shadow', 'playground'] as const;
export const OUTCOMES = ['clean', 'repaired', 'reasked', 'failed'] as const;
export const CONFIDENCE_SOURCES = ['application', 'logprobs', 'field'] as const;
/** JSON's types, with whole numbers apart. A getter, a function or a bigint is `unknown`. */
export const VARIABLE_TYPES = ['string', 'integer', 'number', 'boolean', 'array', 'object', 'null', 'unknown'] as const;

/** How a field of a run is written to its column, and read back. */
export interface ColumnType<Stored> {
  /** Adds `column` to `altered` if the value had to change to fit. Throws if no run can have this value. */
  write(value: unknown, column: string, altered: string[]): Stored;
  /** By default, the stored value as it is. */
  read?(stored: Stored): unknown;
}

function nullable<Stored>(convert: (value: unknown) => Stored): ColumnType<Stored | null> {
  return {
    write(value, column, altered) {
      if (value == null) return null;
      const stored = convert(value);
      if (stored !== value) altered.push(column);
      return stored;
    },
  };
}

const isAmount = (value: unknown): value is number => typeof value === 'number' && value >= 0 && value <= MAX_INTEGER;

export const name = nullable((value) => storableName(String(value)));
export const text = nullable((value) => storableText(String(value)));
export const amount = nullable((value) => (isAmount(value) ? value : null));
export const count = nullable((value) => (isAmount(value) ? Math.round(value) : null));
/** SQLite gives a boolean back as a number. */
export const flag: ColumnType<boolean> = { write: Boolean, read: Boolean };
export const time: ColumnType<string> = { write: (ms) => new Date(checkTime(ms)).toISOString(), read: Date.parse };

export const runId: ColumnType<string> = {
  write(value) {
    if (isRunId(value)) return value;
    throw new InputError('id must be a UUID of version 7, in lower case.');
  },
};

export const json: ColumnType<string | null> = {
  write(value, column, altered) {
    if (value === undefined) return null;
    const stored = storableJson(value);
    if (stored.altered) altered.push(column);
    return stored.json;
  },
};

/** A record that names no environment is production's. */
export const environment: ColumnType<string> = {
  write: (value, column, altered) => name.write(value, column, altered) || PRODUCTION,
};

export const tags: Required<ColumnType<string | null>> = {
  write(value) {
    if (value == null) return null;
    if (!areTags(value)) throw new InputError(`tags must be ${TAGS_RULE}.`);
    const stored = JSON.stringify(tagsAsText(value));
    return stored === '{}' ? null : stored;
  },
  read: (stored) => JSON.parse(stored ?? '{}'),
};

/** An empty list is stored as null, so a row or a record from before the column existed has an empty one. */
export function listOf(type: 'string' | 'object'): Required<ColumnType<string | null>> {
  return {
    write(value = [], column, altered) {
      if (!Array.isArray(value) || value.some((item) => typeof item !== type || item === null)) {
        throw new InputError(`${column} must be a list of ${type}s.`);
      }
      return value.length === 0 ? null : json.write(value, column, altered);
    },
    read(stored) {
      // A list that was too large to store left a note in its column.
      const value: unknown = JSON.parse(stored ?? '[]');
      return Array.isArray(value) ? value : [];
    },
  };
}

export function oneOf<Value extends string>(allowed: readonly Value[]): ColumnType<Value> {
  return {
    write(value, column) {
      if (allowed.includes(value as Value)) return value as Value;
      throw new InputError(`${column} must be one of ${allowed.join(', ')}; got ${JSON.stringify(value)}.`);
    },
  };
}

export function orNull<Stored>(type: ColumnType<Stored>): ColumnType<Stored | null> {
  return { write: (value, column, altered) => (value ? type.write(value, column, altered) : null) };
}

export function orZero(type: ColumnType<number | null>): ColumnType<number> {
  return { write: (value, column, altered) => type.write(value, column, altered) ?? 0 };
}
