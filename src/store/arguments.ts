import { userInfo } from 'node:os';
import { InputError, LimitError } from '../core/index.js';
import type { Authorship, Page, PageQuery } from './store.js';

const MAX_TEXT = 20_000;
const DEFAULT_PAGE = 100;
const MAX_PAGE = 1000;
/** The largest value of a Postgres `INT`. */
const MAX_INTEGER = 2 ** 31 - 1;

/** Text that both databases keep unchanged. */
export function checkText(value: unknown, what: string): string {
  if (typeof value !== 'string') throw new InputError(`${what} must be a string.`);
  if (value.length > MAX_TEXT) throw new LimitError(`${what} is longer than ${MAX_TEXT} characters.`);
  if (/[\0\p{Surrogate}]/u.test(value)) throw new InputError(`${what} holds a NUL or half of a surrogate pair.`);
  return value;
}

export function optionalText(value: unknown, what: string): string | undefined {
  return value == null || value === '' ? undefined : checkText(value, what);
}

export function optionalFlag(value: unknown, what: string): boolean | undefined {
  if (value == null) return undefined;
  if (typeof value !== 'boolean') throw new InputError(`${what} must be true or false.`);
  return value;
}

export function checkInteger(value: unknown, what: string, least: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= MAX_INTEGER) return value;
  throw new InputError(`${what} must be a whole number from ${least} to ${MAX_INTEGER}.`);
}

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

export interface Author {
  actor: string;
  note?: string;
}

export function authorOf({ actor, note }: Authorship): Author {
  return { actor: optionalText(actor, 'actor') ?? systemUser(), note: optionalText(note, 'note') };
}

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // Containers often run under an id that has no account.
    return 'unknown';
  }
}

/** The page's size. Asking for more than the most gives the most, with a cursor for the rest. */
export function pageLimit({ limit }: PageQuery): number {
  if (limit === Number.POSITIVE_INFINITY) return MAX_PAGE;
  return limit == null ? DEFAULT_PAGE : Math.min(checkInteger(limit, 'limit', 1), MAX_PAGE);
}

/** The cursor of a list that is ordered by a numeric id. */
export function numericCursor({ cursor }: PageQuery): number | undefined {
  if (optionalText(cursor, 'cursor') === undefined) return undefined;
  if (!/^\d{1,15}$/.test(String(cursor))) throw new InputError("cursor must be the `next` of this list's last page.");
  return Number(cursor);
}

/** Makes a page from up to `limit + 1` items; the extra one shows that there are more. */
export function toPage<T>(items: readonly T[], limit: number, cursorOf: (last: T) => string): Page<T> {
  const last = items.length > limit ? items[limit - 1] : undefined;
  return { items: items.slice(0, limit), next: last === undefined ? null : cursorOf(last) };
}
