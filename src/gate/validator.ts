import type { Ajv, ErrorObject, ValidateFunction } from 'ajv';
import { messageOf } from '../core/index.js';
import { jsonTypeOf, remember } from '../data/index.js';
import { assertCheckable, assertValidSchema, createAjv, prepareForAjv } from './ajv.js';
import { pointer } from './json.js';
import { createPatterns } from './patterns.js';
import { clip, type Issue, type Rejection, reject } from './result.js';
import { type JsonSchema, SchemaError } from './schema.js';
import { resembles, type Shape, type Shapes, shapesOf } from './shape.js';
import { createWorkLimit } from './work-limit.js';

export interface Validator {
  /** Runs `work`, which may call the other methods, within the work limit for a reply of this length. */
  limited<T>(length: number, work: () => T): T | Rejection;
  /** Counts one step against that limit. */
  step(): void;
  isValid(value: unknown): boolean;
  accepts(shape: Shape, value: unknown): boolean;
  /** Why a value is not valid. */
  explain(value: unknown): Issue[];
}

/** Ajv's list of all errors is built in quadratic time, so a longer reply is told of its first error only. */
const THOROUGH_LENGTH = 50_000;
const MAX_ISSUES = 100;
const KEY = 'cuecard:schema';

/**
 * Who checks formats and patterns. A Standard Schema's `library` checks both, since its JSON Schema loses the flags of a
 * regular expression. A `client` checks formats, and the patterns that the gate would refuse.
 */
export type StringChecker = 'gate' | 'library' | 'client';

export function createValidator(schema: JsonSchema, shapes: Shapes, stringChecker: StringChecker): Validator {
  const dialect = [...shapes.subschemas.keys()].some(({ items }) => Array.isArray(items)) ? '2019' : '2020';
  const text = JSON.stringify(schema);
  const inheritedNames = Object.getOwnPropertyNames(Object.prototype).some((name) => text.includes(`"${name}"`));
  const patterns = createPatterns({ skipUnusable: stringChecker === 'client' });
  const limit = createWorkLimit(() => {
    patterns.reset();
    quick = compiler(false);
    thorough = compiler(true);
  });
  let quick = compiler(false);
  let thorough = compiler(true);
  let replyLength = 0;

  /** Compiles the part of the schema at a JSON Pointer, on first use. */
  function compiler(thorough: boolean): (path: string) => ValidateFunction {
    const compiled = new Map<string, ValidateFunction>();
    const checks = { checkPatterns: stringChecker !== 'library', checkFormats: stringChecker === 'gate' };
    const setup = { dialect, ...checks, inheritedNames, thorough, patterns, step: limit.step } as const;
    let ajv: Ajv | undefined;
    return (path) =>
      remember(compiled, path, () => {
        ajv ??= createAjv(setup).addSchema(prepared, KEY);
        const fragment = path.split('/').map(encodeURIComponent).join('/');
        return ajv.getSchema(path ? `${KEY}#${fragment}` : KEY) as ValidateFunction;
      });
  }

  let prepared: JsonSchema;
  let isValid: ValidateFunction;
  try {
    if (schema.$async) throw new SchemaError('"$async" is no part of JSON Schema. Remove it.');
    assertCheckable(shapes);
    prepared = prepareForAjv(schema);
    if (stringChecker !== 'library') assertValidSchema(prepared, dialect);
    isValid = quick('');
  } catch (error) {
    if (error instanceof SchemaError) throw error;
    const missing = (error as { missingRef?: string }).missingRef?.replace(KEY, '');
    const problem = missing
      ? `$ref "${missing}" is not in it, and nothing is fetched. Put it in $defs`
      : messageOf(error);
    throw new SchemaError(`${problem}.`, error);
  }

  const size = { subschemas: shapes.subschemas.size, cost: text.length + patterns.cost() };

  /** Where a value is plainly meant for one branch of a union, the other branches' errors would only mislead. */
  function explain(part: string, value: unknown, base: string): Issue[] {
    const validate = (replyLength > THOROUGH_LENGTH ? quick : thorough)(part);
    const errors = validate(value) ? [] : (validate.errors ?? []);
    const groups: Issue[][] = [];
    let union: string | undefined;
    for (const error of errors.toReversed()) {
      if (union !== undefined && `${error.instancePath}/`.startsWith(`${union}/`)) continue;
      const branch = intendedBranch(error);
      const own = branch ? explain(branch, error.data, base + error.instancePath) : [];
      union = own.length > 0 ? error.instancePath : undefined;
      groups.push(own.length > 0 ? own : [toIssue(error, base)]);
    }
    const distinct = new Map<string, Issue>();
    for (const issue of groups.reverse().flat()) distinct.set(`${issue.path} ${issue.message}`, issue);
    return [...distinct.values()].slice(0, MAX_ISSUES);
  }

  function intendedBranch({ keyword, schema: branches, data }: ErrorObject): string | undefined {
    if ((keyword !== 'anyOf' && keyword !== 'oneOf') || !Array.isArray(branches)) return undefined;
    const { subschemas, of } = shapesOf(prepared);
    const likely = branches.filter((branch) => subschemas.has(branch) && resembles(of(branch), data));
    return likely.length === 1 ? subschemas.get(likely[0]) : undefined;
  }

  return {
    step: limit.step,
    isValid,
    accepts: (shape, value) => shape.schemas.every((part) => quick(shapes.subschemas.get(part) ?? '')(value)),
    explain: (value) => explain('', value, ''),
    limited(length, work) {
      replyLength = length;
      try {
        return limit.run(size, length, work);
      } catch (error) {
        // Out of steps, time or stack.
        if (!(error instanceof RangeError)) throw error;
        return reject('limit', 'The value takes too much work to check against the schema. Give a simpler one.');
      }
    },
  };
}

/** Models often leave the zone out, and "must match format" does not tell them so. */
const FORMAT_RULES = new Map([
  [
    'date-time',
    'must be a date and time with its time zone, such as 2030-01-31T09:00:00Z or 2030-01-31T09:00:00+01:00',
  ],
  ['time', 'must be a time with its time zone, such as 09:00:00Z or 09:00:00+01:00'],
]);

function toIssue(error: ErrorObject, base: string): Issue {
  const { keyword, params, data } = error;
  const path = base + error.instancePath;
  const issue = (message: string, key?: string): Issue => ({
    kind: 'schema',
    path: key === undefined ? path : pointer(path, key),
    message,
  });
  if (keyword === 'required') return issue('This required key is missing.', params.missingProperty);
  const extra = params.additionalProperty ?? params.unevaluatedProperty;
  if (extra !== undefined) return issue('The schema does not allow this key.', extra);

  const allowed: unknown[] | undefined = keyword === 'const' ? [params.allowedValue] : params.allowedValues;
  const rule = allowed
    ? `must be ${allowed.length > 1 ? 'one of ' : ''}${clip(JSON.stringify(allowed).slice(1, -1), 400)}`
    : keyword === 'type'
      ? `must be of type ${[params.type].flat().join(' or ')}`
      : (keyword === 'format' && FORMAT_RULES.get(params.format)) || error.message;
  if (data === undefined) return issue(`The value ${rule}.`);
  const found = typeof data === 'object' && data !== null ? `an ${jsonTypeOf(data)}` : clip(JSON.stringify(data), 60);
  return issue(`The value ${rule}; found ${found}.`);
}
