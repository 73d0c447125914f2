import { z } from 'zod';
import { InputError, LimitError } from '../../core/index.js';
import { isObject } from '../../data/index.js';

export type Fields<Shape extends z.ZodRawShape> = z.ZodType<z.output<z.ZodObject<Shape>>, z.input<z.ZodObject<Shape>>>;

const KINDS: Record<string, string> = { array: 'a list', boolean: 'true or false', object: 'an object' };

/** The value as the schema gives it. Too much text or too long a list is a `LimitError`, any other fault an `InputError`. */
export function parse<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value, { error: explain });
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, 5);
  const message = issues.map(({ path, message }) => `${path.join('.') || 'The input'} ${message}.`).join(' ');
  const isTooLong = issues.some((issue) => issue.code === 'too_big' && ['string', 'array'].includes(issue.origin));
  throw isTooLong ? new LimitError(message) : new InputError(message);
}

/** The rest of a sentence that begins with the field's name. It never quotes the value, which may be a secret. */
function explain(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_type') return `must be ${KINDS[issue.expected] ?? `a ${issue.expected}`}`;
  if (issue.code === 'invalid_value') return `must be ${issue.values.join(', ').replace(/, (?=[^,]*$)/, ' or ')}`;
  if (issue.code === 'too_big')
    return `has more than ${issue.maximum} ${issue.origin === 'array' ? 'items' : 'characters'}`;
  return issue.code === 'too_small' ? 'cannot be empty' : 'is not valid';
}

/**
 * An object of arguments and options. An unknown key is refused, since a misspelt `dryRun` or `label` would otherwise
 * change what is live. Undefined counts as absent, and so does null in any field that does not take any JSON.
 */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): Fields<Shape> {
  const known = Object.keys(shape);
  const takesNull = (field: unknown): boolean =>
    field instanceof z.ZodOptional && field.unwrap() instanceof z.ZodUnknown;
  const isGiven = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && (value !== null || !known.includes(key) || takesNull(shape[key]));
  const error = (issue: z.core.$ZodRawIssue): string | undefined =>
    issue.code === 'unrecognized_keys'
      ? `cannot have "${issue.keys[0]}". Known: ${known.join(', ') || 'none'}`
      : undefined;
  return z.preprocess(
    (value) => (isObject(value) ? Object.fromEntries(Object.entries(value).filter(isGiven)) : value),
    z.strictObject(shape, { error }),
  ) as never;
}
