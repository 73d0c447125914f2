import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { InputError, messageOf } from '../core/index.js';

interface Wanted {
  /** What it is called in errors. */
  what: string;
  /** The export to use if there is no default. */
  name: string;
  signature: string;
}

/** The function that a user's module exports. */
export async function importFunction<Fn>(path: string, { what, name, signature }: Wanted): Promise<Fn> {
  const module = await import(pathToFileURL(resolve(path)).href).catch((cause: unknown) => {
    throw new InputError(`Cannot load the ${what} ${path}: ${messageOf(cause)}`, { cause });
  });
  const found = module.default ?? module[name];
  if (typeof found === 'function') return found;
  throw new InputError(`${path} must export a function as its default: ${signature}.`);
}
