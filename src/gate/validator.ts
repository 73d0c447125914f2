import type { Ajv, ErrorObject, ValidateFunction } from 'ajv';
import { messageOf } from '../core/index.js';
import { jsonTypeOf } from '../data/index.js';
import { assertValidSchema, createAjv, exposeProtoProperty } from './ajv.js';
import { createAllowance } from './allowance.js';
import { pointer } from './json.js';
import { clip, type Issue, type Rejection, reject } from './result.js';
import { type JsonSchema, SchemaError } from './schema.js';
import { resembles, type Shape, shapesOf } from './shape.js';

export interface Validator {
  /** Runs `work`, which may call the rest, within an allowance that grows with the reply's length. */
  metered<T>(length: number, work: () => T): T | Rejection;
  spend(): void;
  isValid(value: unknown): boolean;
  accepts(shape: Shape, value: unknown): boolean;
  /** Why a value is not valid. */
  explain(value: unknown): Issue[];
}

/** Ajv's list of all errors is built in quadratic time, so a longer reply is told of its first error only. */
const THOROUGH_LENGTH = 50_000;
const MAX_ISSUES = 100;
const KEY = 'cuecard:schema';

/** A Standard Schema checks its own strings: its JSON Schema loses the flags of a regular expression. */
export function createValidator(schema: JsonSchema, { standard }: { standard: boolean }): Validator {
  const shapes = shapesOf(schema);
  const dialect = [...shapes.subschemas.keys()].some(({ items }) => Array.isArray(items)) ? '2019' : '2020';
  const text = JSON.stringify(schema);
  const inheritedNames = Object.getOwnPropertyNames(Object.prototype).some((name) => text.includes(`"${name}"`));
  const allowance = createAllowance();
  let replyLength = 0;

  /** Compiles any part of the schema on first use. */
  function compiler(thorough: boolean): (part: JsonSchema) => ValidateFunction {
    const compiled = new Map<JsonSchema, ValidateFunction>();
    let ajv: Ajv | undefined;
    return (part) => {
      let validate = compiled.get(part);
      if (!validate) {
        ajv ??= createAjv({ dialect, strings: !standard, inheritedNames, thorough, allowance }).addSchema(schema, KEY);
        const path = (shapes.subschemas.get(part) ?? '').split('/').map(encodeURIComponent).join('/');
        validate = allowance.excused(() => ajv?.getSchema(path ? `${KEY}#${path}` : KEY) as ValidateFunction);
        compiled.set(part, validate);
      }
      return validate;
    };
  }
  const quick = compiler(false);
  const thorough = compiler(true);

  let isValid: ValidateFunction;
  try {
    if (!standard) assertValidSchema(schema, dialect);
    if (schema.$async) throw new SchemaError('"$async" is no part of JSON Schema. Remove it.');
    for (const part of shapes.subschemas.keys()) {
      shapes.of(part);
      exposeProtoProperty(part);
    }
    isValid = quick(schema);
  } catch (error) {
    if (error instanceof SchemaError) throw error;
    const missing = (error as { missingRef?: string }).missingRef?.replace(KEY, '');
    const problem = missing
      ? `$ref "${missing}" is not in it, and nothing is fetched. Put it in $defs`
      : messageOf(error);
    throw new SchemaError(`${problem}.`, error);
  }

  /** Where a value is plainly meant for one branch of a union, the other branches' errors would only mislead. */
  function explain(part: JsonSchema, value: unknown, base: string): Issue[] {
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

  function intendedBranch({ keyword, schema: branches, data }: ErrorObject): JsonSchema | undefined {
    if ((keyword !== 'anyOf' && keyword !== 'oneOf') || !Array.isArray(branches)) return undefined;
    const likely = branches.filter((branch) => shapes.subschemas.has(branch) && resembles(shapes.of(branch), data));
    return likely.length === 1 ? likely[0] : undefined;
  }

  return {
    spend: allowance.step,
    isValid,
    accepts: (shape, value) => shape.schemas.every((part) => quick(part)(value)),
    explain: (value) => explain(schema, value, ''),
    metered(length, work) {
      replyLength = length;
      allowance.open(length);
      try {
        return work();
      } catch (error) {
        // Out of its allowance, or out of stack.
        if (!(error instanceof RangeError)) throw error;
        return reject('limit', 'The value takes too much work to check against the schema. Give a simpler one.');
      }
    },
  };
}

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
      : error.message;
  if (data === undefined) return issue(`The value ${rule}.`);
  const found = typeof data === 'object' && data !== null ? `an ${jsonTypeOf(data)}` : clip(JSON.stringify(data), 60);
  return issue(`The value ${rule}; found ${found}.`);
}
