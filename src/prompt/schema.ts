import { createHash } from 'node:crypto';
import { boundedCache, isRecord, objectOf, own, remember } from '../data/index.js';
import {
  createGate,
  describeIssues,
  type Gate,
  type Issue,
  type JsonSchema,
  type Schema,
  SchemaError,
  toJsonSchema,
} from '../gate/index.js';
import { alternatives, cpuMs, shapesOf } from '../gate/internal.js';
import { FieldError, type FieldPath } from './errors.js';
import { readJsonField, readList, readRecord } from './fields.js';
import type { Example } from './version.js';

/** A pushed file is checked as it is read, and again by the store. Digests are kept, since gates are large. */
const MAX_CHECKED_SCHEMAS = 50_000;
const checked = boundedCache<string, boolean>(MAX_CHECKED_SCHEMAS);

/** Any schema as plain JSON Schema, checked to compile. */
export function readSchema(value: unknown, path: FieldPath): JsonSchema {
  try {
    const schema = readJsonField(toJsonSchema(value as Schema), path) as JsonSchema;
    const digest = createHash('sha256').update(JSON.stringify(schema)).digest('base64');
    // Not `cachedGate`: a gate that stays a while is freed only by a full collection, and a folder may bring thousands.
    remember(checked, digest, () => Boolean(createGate(schema)));
    return schema;
  } catch (error) {
    if (error instanceof SchemaError) throw new FieldError(path, `is not valid. ${error.message}`, error);
    throw error;
  }
}

const MAX_CACHED_GATES = 64;
const recent = boundedCache<string, Gate>(MAX_CACHED_GATES);

/** Prompts in a folder often share a schema, and compiling it is most of the cost of checking their examples. */
function cachedGate(schema: JsonSchema): Gate {
  return remember(recent, JSON.stringify(schema), () => createGate(schema));
}

/** In CPU time. The gate limits each check, but a prompt may bring thousands. */
const MAX_CHECKING_MS = 3_000;

/** Reads `[{ input, output }]`, each side a string or any JSON. */
export function readExamples(json: unknown): Example[] {
  return readList(json ?? [], ['examples']).map((item, index) => {
    const example = readRecord(item, ['examples', index], ['input', 'output']);
    const side = (key: keyof Example): unknown => {
      if (example[key] === undefined) throw new FieldError(['examples', index], `needs an "${key}".`);
      return readJsonField(example[key], ['examples', index, key]);
    };
    return { input: side('input'), output: side('output') };
  });
}

/** An error for each example whose output the schema rejects: it would teach the model a wrong answer. */
export function exampleErrors(examples: readonly Example[], schema: JsonSchema): FieldError[] {
  if (examples.length === 0) return [];
  const gate = cachedGate(schema);
  const deadline = cpuMs() + MAX_CHECKING_MS;
  const errors: FieldError[] = [];
  for (const [index, { output }] of examples.entries()) {
    if (cpuMs() > deadline) {
      return [new FieldError(['examples'], 'take too much work to check. Use fewer, or a simpler output schema.')];
    }
    const issues = outputIssues(output, gate);
    if (issues.length === 0) continue;
    errors.push(
      new FieldError(['examples', index, 'output'], `does not fit the output schema:\n${describeIssues(issues)}`),
    );
  }
  return errors;
}

/** A string may be the answer itself, or the answer's JSON text. */
function outputIssues(output: unknown, gate: Gate): Issue[] {
  const issues = gate.validate(output);
  if (issues.length === 0 || typeof output !== 'string') return issues;
  const reply = gate.check(output);
  if (!reply.ok) return reply.issues;
  return reply.repairs.length === 0 ? [] : issues;
}

/**
 * Why a reviewer's correction could not be a run's output. It may leave out fields, such as a `reasoning`, but may have
 * none that both the schema and the recorded output lack, since that is most likely a misspelling.
 */
export function correctionIssues(correction: unknown, output: unknown, schema: JsonSchema): Issue[] {
  const gate = cachedGate(schema);
  if (!isRecord(correction) || Object.keys(correction).length === 0) return gate.validate(correction);
  const declared = alternatives(shapesOf(schema).root).filter(({ keys }) => keys.size > 0);
  const isOpen =
    declared.length === 0 ||
    declared.some(({ schemas }) => schemas.some((it) => it.additionalProperties || it.patternProperties));
  const unknown = Object.keys(correction).filter(
    (key) => !isOpen && own(output, key) === undefined && !declared.some(({ keys }) => keys.has(key)),
  );
  if (unknown.length > 0)
    return unknown.map((key) => ({ kind: 'schema', path: `/${key}`, message: 'The schema has no such key.' }));
  if (gate.validate({ ...objectOf(output), ...correction }).length === 0) return [];
  const valueAt = (pointer: string): unknown =>
    pointer
      .split('/')
      .slice(1)
      .reduce((value, key) => own(value, key.replaceAll('~1', '/').replaceAll('~0', '~')), correction as unknown);
  return gate.validate(correction).filter(({ path }) => valueAt(path) !== undefined);
}
