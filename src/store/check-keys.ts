import { InputError } from '../core/index.js';

/** Refuses unknown keys, since a misspelt `dryRun` or `label` would otherwise change what is live. */
export function checkKeys<T extends object>(value: T, what: string, known: readonly (keyof T & string)[]): T {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new InputError(`${what} must be an object, with any of: ${known.join(', ')}.`);
  }
  for (const [key, given] of Object.entries(value)) {
    if (given !== undefined && !known.some((name) => name === key)) {
      throw new InputError(`${what} cannot have "${key}". Known: ${known.join(', ')}.`);
    }
  }
  return value;
}
