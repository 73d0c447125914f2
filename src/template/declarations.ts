import { InputError } from '../core/index.js';
import { isObject, own } from '../data/index.js';
import { MissingVariablesError } from './errors.js';
import { kindOf, type Values } from './values.js';

export interface VariableDeclaration {
  type?: 'string' | 'number' | 'integer' | 'boolean' | 'array' | 'object' | 'any';
  default?: unknown;
  /** True: it must have a value even if the template does not print it. False: it may be absent even if printed. */
  required?: boolean;
  description?: string;
}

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
      mistyped.push(`"${name}" must be of type ${type}, but is ${kindOf(value)}`);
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
