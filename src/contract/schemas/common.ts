import { z } from 'zod';
import { isObject, type JsonObject } from '../../data/index.js';
import { number, text } from '../../data/schemas.js';
import { LAST_TIME, MAX_INTEGER, UNSTORABLE } from '../../record/index.js';

export * from '../../data/schemas.js';

const MAX_TEXT = 20_000;
const DEFAULT_PAGE = 100;
const MAX_PAGE = 1000;

export const texts = z.array(text);
export const anything = z.unknown();
/** Left as it came, since a copy would drop a key named `__proto__`. */
export const jsonObject = z.custom<JsonObject>(isObject, 'must be an object').meta({ type: 'object' });

/** Text that both databases store unchanged. */
export const storedText = text
  .max(MAX_TEXT)
  .refine((value) => !UNSTORABLE.test(value), 'holds a NUL or half of a surrogate pair');
/** The empty text counts as absent. */
export const optionalText = storedText.transform((value) => value || undefined).optional();

/** A unit, session or tenant. A call stores a number as text, so it is found by that number too. */
export const idText = z.preprocess(
  (id: string | number | bigint) => (typeof id === 'bigint' || Number.isFinite(id) ? String(id) : id),
  text,
);

export const time = z.number('must be a time in milliseconds since 1970').min(0).max(LAST_TIME);

export function integerFrom(least: number): z.ZodNumber {
  return z.int(`must be a whole number from ${least} to ${MAX_INTEGER}`).min(least).max(MAX_INTEGER);
}

/** The schema of a result whose type a lower floor declares. It is for the OpenAPI document, and checks nothing. */
export function describes<T>(shape: { [Key in keyof T]?: z.ZodType }): z.ZodType<T, T> {
  return z.object(shape as z.ZodRawShape) as never;
}

/** A value that other code checks, with errors of its own. The OpenAPI document shows it as the schema of this name. */
export function documentedAs<T>(name: string): z.ZodType<T, T> {
  return z.custom<T>().meta({ $ref: `#/components/schemas/${name}` });
}

export const actor = {
  /** Who makes the change. Default: the operating system's user. A server puts the key's name here. */
  actor: optionalText.describe("Ignored: the server uses the key's name."),
};
export const authorship = {
  ...actor,
  /** Why, for the change log. */
  note: optionalText,
};

export const paging = {
  /** Default 100. Asking for more than 1,000 gives 1,000. */
  limit: z
    .preprocess((limit: number) => (limit === Number.POSITIVE_INFINITY ? MAX_PAGE : limit), integerFrom(1))
    .transform((limit) => Math.min(limit, MAX_PAGE))
    .default(DEFAULT_PAGE),
  /** The `next` of the page before. */
  cursor: optionalText,
};

/** Paging for a list whose cursors have a known form. */
export function pagingBy(pattern: RegExp): typeof paging {
  const isCursor = (cursor?: string): boolean => cursor === undefined || pattern.test(cursor);
  return { ...paging, cursor: optionalText.refine(isCursor, "must be the `next` of this list's last page") };
}
export const pagingByNumber = pagingBy(/^\d{1,15}$/);

export function page<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next: text.nullable() });
}

/** A 95% interval. Null is "unknown". */
export const interval = { low: number.nullable(), high: number.nullable() };
