import { InputError, type MediaPart, messageOf } from '../core/index.js';
import { isObject, own } from '../data/index.js';
import { MissingVariablesError } from './errors.js';

/** A template's variables. Only own properties count, and `undefined` counts as absent. */
export type Values = Readonly<Record<string, unknown>>;

/** An image or a file as a variable's value. It is a class, so that nothing parsed from JSON can pass for one. */
export class MediaValue {
  readonly #part: MediaPart;

  constructor(part: MediaPart) {
    this.#part = part;
  }

  toJSON(): MediaPart {
    return { ...this.#part };
  }
}

/** A value that becomes an image or file part where the template prints it. */
export function mediaValue(part: MediaPart): MediaValue {
  return new MediaValue(part);
}

/** What kind of value this is, for an error that must not quote the value itself. */
export function describeType(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value !== 'object') return `a ${typeof value}`;
  return Array.isArray(value) ? 'an array' : 'an object';
}

/** Text as it is, null as nothing, a date in ISO form, and objects and arrays as compact JSON. */
export function printValue(value: unknown, name: string): string {
  if (value === null || value === undefined) return '';
  if (typeof value !== 'object' && typeof value !== 'function') return String(value);
  return value instanceof Date || value instanceof URL ? String(value.toJSON()) : printJson(value, name);
}

export function printJson(value: unknown, name: string, indent?: number): string {
  if (typeof value === 'function') throw new InputError(`"${name}" is a function. Pass its result instead.`);
  try {
    return JSON.stringify(value, keepContents, indent) ?? '';
  } catch (cause) {
    throw new InputError(`"${name}" cannot be printed as JSON: ${messageOf(cause)}`, { cause });
  }
}

/** `JSON.stringify` alone prints `{}` for each of these, and throws on a bigint. */
function keepContents(_key: string, value: unknown): unknown {
  if (value instanceof Promise) throw new TypeError('it holds a promise. Await it first.');
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return typeof value === 'bigint' ? String(value) : value;
}

/** A variable's type, default and description. */
export interface VariableDeclaration {
  type?: 'string' | 'number' | 'integer' | 'boolean' | 'array' | 'object' | 'any';
  default?: unknown;
  /** True: it must have a value even if the template does not print it. False: it may be absent even if printed. */
  required?: boolean;
  description?: string;
}

/** Declarations by variable name. */
export type VariableDeclarations = Readonly<Record<string, VariableDeclaration>>;

const FITS: Record<NonNullable<VariableDeclaration['type']>, (value: unknown) => boolean> = {
  string: (value) => typeof value === 'string',
  number: Number.isFinite,
  integer: Number.isInteger,
  boolean: (value) => typeof value === 'boolean',
  array: Array.isArray,
  object: isObject,
  any: () => true,
};

/**
 * Checks values for presence and type, and returns them with the declared defaults filled in. Nothing is converted.
 * Null fits any type unless the variable is `required`.
 */
export function checkVariables(declarations: VariableDeclarations, values: Values): Values {
  const defaults: [string, unknown][] = [];
  const missing: string[] = [];
  const mistyped: string[] = [];
  for (const [name, { type = 'any', required, default: fallback }] of Object.entries(declarations)) {
    if (!Object.hasOwn(FITS, type)) {
      throw new InputError(`"${name}" has the unknown type "${type}". Use ${Object.keys(FITS).join(', ')}.`);
    }
    const value = own(values, name);
    if (value === undefined) {
      if (fallback !== undefined) defaults.push([name, fallback]);
      else if (required) missing.push(name);
    } else if (!FITS[type](value) && (value !== null || required)) {
      mistyped.push(`"${name}" must be of type ${type}, but is ${describeType(value)}`);
    }
  }
  if (missing.length > 0) throw new MissingVariablesError(missing, Object.keys(values));
  if (mistyped.length > 0) throw new InputError(`Variable ${mistyped.join('; ')}.`, { code: 'invalid_variables' });
  return defaults.length > 0 ? { ...values, ...Object.fromEntries(defaults) } : values;
}

/** The names to pass as a template's `optional`. */
export function optionalNames(declarations: VariableDeclarations): string[] {
  return Object.keys(declarations).filter((name) => declarations[name]?.required === false);
}

/** The type that a declaration names, or else that of its default. */
export function declaredType({ type, default: fallback }: VariableDeclaration = {}): VariableDeclaration['type'] {
  if (type && type !== 'any') return type;
  if (fallback === undefined || fallback === null) return undefined;
  return Array.isArray(fallback) ? 'array' : (typeof fallback as VariableDeclaration['type']);
}
