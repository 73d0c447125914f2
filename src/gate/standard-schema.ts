// Schemas from Zod, ArkType, Valibot and the like: the JSON Schema that they show, and their own validation.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { JsonObject } from '../data/index.js';
import { pointer, setOwn } from './json.js';
import { loadProviderUtils } from './packages.cjs';
import type { Issue } from './result.js';

/** A Zod schema, or a Standard Schema that also offers Standard JSON Schema: ArkType, or Valibot through its converter. */
export interface StandardSchema<Output = unknown> {
  readonly '~standard': StandardSchemaV1.Props<unknown, Output> & Partial<StandardJSONSchemaV1.Props<unknown, Output>>;
}

export function isStandardSchema(schema: unknown): schema is StandardSchema {
  const props = (schema as Partial<StandardSchema> | null | undefined)?.['~standard'];
  return typeof props?.validate === 'function';
}

/** By vendor. */
const LIBRARY_OPTIONS = new Map<string, Record<string, unknown>>([
  // Its converter refuses a refinement unless told to leave it out. The schema's own validation still runs it.
  ['valibot', { overrideAction: ({ jsonSchema }: { jsonSchema: unknown }) => jsonSchema }],
  [
    'zod',
    {
      unrepresentable: ({ zodSchema }: { zodSchema: { type?: string } }) =>
        zodSchema.type === 'date' ? { type: 'string', format: 'date-time' } : 'throw',
    },
  ],
]);

/** The JSON Schema of a schema's input side, if its library can write one. */
export function inputJsonSchema(schema: StandardSchema): object | undefined {
  const { vendor, jsonSchema } = schema['~standard'];
  if (jsonSchema) return jsonSchema.input({ target: 'draft-2020-12', libraryOptions: LIBRARY_OPTIONS.get(vendor) });
  // Zod 3 and zod/mini offer no Standard JSON Schema, but the AI SDK converts them.
  return vendor === 'zod' ? loadProviderUtils().zodSchema(schema, { useReferences: true }).jsonSchema : undefined;
}

type Validation = { value: unknown; issues?: undefined } | { issues: Issue[] };

/** Runs a schema's own validation, refinements and transforms. Gives a promise only if the schema does. */
export function runStandardSchema(schema: StandardSchema, json: unknown): Validation | Promise<Validation> {
  const conclude = (result: StandardSchemaV1.Result<unknown>): Validation | Promise<Validation> => {
    if (!result.issues) return { value: result.value };
    // `z.date()` takes only a `Date`, which JSON cannot hold. So where it objects to a text, it is given one.
    const places = result.issues.filter(wantsDate).map(keysOf);
    const holder = { value: places.length > 0 ? structuredClone(json) : json };
    const revived = places.filter((keys) => reviveDate(holder, ['value', ...keys]));
    return revived.length > 0 ? runStandardSchema(schema, holder.value) : { issues: result.issues.map(toIssue) };
  };
  const result = schema['~standard'].validate(json);
  return result instanceof Promise ? result.then(conclude) : conclude(result);
}

const keysOf = ({ path = [] }: StandardSchemaV1.Issue): string[] =>
  Array.from(path, (segment) => String(typeof segment === 'object' ? segment.key : segment));

export const WRITE_A_DATE = 'Write a real date and time with its zone, as in 2030-01-31T09:00:00Z';

function toIssue(issue: StandardSchemaV1.Issue): Issue {
  const hint = wantsDate(issue) ? `. ${WRITE_A_DATE}` : '';
  return { kind: 'refinement', path: keysOf(issue).reduce(pointer, ''), message: issue.message + hint };
}

const wantsDate = (issue: StandardSchemaV1.Issue): boolean => 'expected' in issue && issue.expected === 'date';

/** Replaces the text at a path with the date that it spells, and says whether it did. */
function reviveDate(parent: unknown, [key = '', ...rest]: string[]): boolean {
  if (typeof parent !== 'object' || parent === null || !Object.hasOwn(parent, key)) return false;
  const member = (parent as JsonObject)[key];
  if (rest.length > 0) return reviveDate(member, rest);
  const date = typeof member === 'string' ? parseDate(member) : undefined;
  if (date) setOwn(parent as JsonObject, key, date);
  return date !== undefined;
}

const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/;

/** `new Date` alone would read a time with no zone as local, and 30 February as a day in March. */
export function parseDate(text: string): Date | undefined {
  const day = ISO_DATE.exec(text)?.[1];
  const date = new Date(text);
  return day && !Number.isNaN(date.getTime()) && new Date(day).toISOString().startsWith(day) ? date : undefined;
}
