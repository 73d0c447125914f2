import type { StandardSchemaV1 } from '@standard-schema/spec';
import { InputError } from '../core/index.js';
import { remember } from '../data/index.js';
import { decide } from './decide.js';
import { compileSchema } from './interpret.js';
import { pointer } from './json.js';
import { GATE_LIMITS } from './limits.js';
import { type FullGateResult, type GateResult, type Issue, type Repair, reject } from './result.js';
import { type InferOutput, isStandardSchema, type JsonSchema, type Schema, toJsonSchema } from './schema.js';
import { createValidator } from './validator.js';

/** Turns a model's reply into a value that fits one schema, or into the reasons why it cannot. */
export interface Gate<T = unknown> {
  /** What the model is shown: the input side of the schema, in its own key order. */
  readonly jsonSchema: JsonSchema;
  /** Reads a reply. No text makes it throw; a schema with async refinements does, and needs `checkAsync`. */
  check(text: string): GateResult<T>;
  /** The same, with a promise only when the schema's own validation gives one. A success also holds `json`. */
  checkAsync(text: string): FullGateResult<T> | Promise<FullGateResult<T>>;
  /** Checks a JSON value as it is, with no repairs. Async refinements are not waited for. */
  validate(value: unknown): Issue[];
}

/**
 * Compiles a JSON Schema or a Standard Schema into a gate. Throws `SchemaError` if the schema cannot be used.
 *
 * @example
 * const gate = createGate(z.object({ score: z.number() }));
 * const result = gate.check("Sure! {score: '4'}");
 * console.log(result.ok ? result.value.score : describeIssues(result.issues)); // 4
 */
export function createGate<S extends Schema>(schema: S): Gate<InferOutput<S>>;
export function createGate(schema: Schema): Gate {
  const jsonSchema = toJsonSchema(schema);
  const standard = isStandardSchema(schema) ? schema['~standard'] : undefined;
  const validator = createValidator(jsonSchema, { standard: standard !== undefined });
  const compiled = compileSchema(jsonSchema, validator, standard !== undefined);

  function read(text: string): GateResult {
    if (typeof text !== 'string') throw new InputError('The gate reads text. To check a value, call validate(value).');
    if (text.length > GATE_LIMITS.replyLength) {
      return reject('limit', `The reply is longer than ${GATE_LIMITS.replyLength} characters. Give a shorter one.`);
    }
    return validator.limited(text.length, () => decide(text, compiled));
  }

  /** Runs a Standard Schema's refinements and transforms. */
  function refine(json: unknown, repairs: Repair[]): GateResult | Promise<GateResult> {
    const conclude = (outcome: StandardSchemaV1.Result<unknown>): GateResult =>
      outcome.issues ? { ok: false, issues: outcome.issues.map(toIssue) } : { ok: true, value: outcome.value, repairs };
    const outcome = standard ? standard.validate(json) : { value: json };
    return outcome instanceof Promise ? outcome.then(conclude) : conclude(outcome);
  }

  function refineNow(json: unknown, repairs: Repair[]): GateResult | undefined {
    const result = refine(json, repairs);
    if (!(result instanceof Promise)) return result;
    // Nobody will wait for it, and an unhandled rejection would end the process.
    result.catch(() => {});
    return undefined;
  }

  return {
    jsonSchema,
    check(text) {
      const plain = read(text);
      const result = plain.ok && standard ? refineNow(plain.value, plain.repairs) : plain;
      if (result) return result;
      throw new InputError('The schema has an async refinement, or one that threw. Call checkAsync instead of check.');
    },
    checkAsync(text) {
      const plain = read(text);
      if (!plain.ok) return plain;
      const complete = (result: GateResult): FullGateResult =>
        result.ok ? { ok: true, value: result.value, repairs: result.repairs, json: plain.value } : result;
      const result = refine(plain.value, plain.repairs);
      return result instanceof Promise ? result.then(complete) : complete(result);
    },
    validate(value) {
      const issues = validator.limited(JSON.stringify(value)?.length ?? 0, () =>
        validator.isValid(value) ? [] : validator.explain(value),
      );
      if (!Array.isArray(issues)) return issues.issues;
      const refined = issues.length === 0 ? refineNow(value, []) : undefined;
      return refined?.ok === false ? refined.issues : issues;
    },
  };
}

function toIssue({ message, path = [] }: StandardSchemaV1.Issue): Issue {
  const keys = Array.from(path, (segment) => String(typeof segment === 'object' ? segment.key : segment));
  return { kind: 'refinement', path: keys.reduce(pointer, ''), message };
}

const gates = new WeakMap<Schema, Gate>();

/** The gate of a schema object, compiled on first use and kept for as long as that object lives. */
export function gateFor<S extends Schema>(schema: S): Gate<InferOutput<S>>;
export function gateFor(schema: Schema): Gate {
  return remember(gates, schema, () => createGate(schema));
}
