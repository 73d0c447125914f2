import { InputError } from '../core/index.js';
import { remember } from '../data/index.js';
import { findBadCoercions, hasCoercion } from './coercion.js';
import { findAnswer } from './decide.js';
import { findDroppedKeys } from './dropped-keys.js';
import { compileSchema } from './interpret.js';
import { GATE_LIMITS } from './limits.js';
import { type Acceptance, type FullGateResult, type GateResult, type Issue, type Rejection, reject } from './result.js';
import { type InferOutput, type JsonSchema, type Schema, toJsonSchema } from './schema.js';
import { buildShapes } from './shape.js';
import { isStandardSchema, runStandardSchema } from './standard-schema.js';
import { createValidator, type StringChecker } from './validator.js';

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
export function createGate<S extends Schema | true>(schema: S): Gate<InferOutput<S>>;
export function createGate(schema: Schema | true): Gate {
  return buildGate(schema, isStandardSchema(schema) ? 'library' : 'gate');
}

type Checked = FullGateResult | Promise<FullGateResult>;

function buildGate(schema: Schema | true, stringChecker: StringChecker): Gate {
  const jsonSchema = toJsonSchema(schema);
  const standard = isStandardSchema(schema) ? schema : undefined;
  const shapes = buildShapes(jsonSchema);
  const validator = createValidator(jsonSchema, shapes, stringChecker);
  const compiled = compileSchema(jsonSchema, { shapes, validator, standard: standard !== undefined });
  const coerces = standard?.['~standard'].vendor === 'zod' && hasCoercion(standard);

  function read(text: string, lenient = false): GateResult {
    if (typeof text !== 'string') throw new InputError('The gate reads text. To check a value, call validate(value).');
    if (text.length > GATE_LIMITS.replyLength) {
      return reject('limit', `The reply is longer than ${GATE_LIMITS.replyLength} characters. Give a shorter one.`);
    }
    return validator.limited(text.length, () => findAnswer(text, lenient ? { ...compiled, lenient } : compiled));
  }

  /** Runs a Standard Schema's refinements and transforms. */
  function refine(accepted: Acceptance): Checked {
    const json = accepted.value;
    const issues = coerces ? findBadCoercions(standard, json) : [];
    if (issues.length > 0) return { ok: false, issues };
    return andThen(standard ? runStandardSchema(standard, json) : { value: json }, (outcome) => {
      if (outcome.issues) return { ok: false, issues: outcome.issues };
      const repairs = accepted.repairs.concat(findDroppedKeys(json, outcome.value, shapes.root));
      return { json, ...accepted, value: outcome.value, repairs };
    });
  }

  /** `.catch()` and `z.preprocess` take values that their JSON Schema does not, so the library has the last word. */
  function askSchemaLibrary(rejection: Rejection, reread: () => GateResult): Checked {
    const unfitted = standard && rejection.issues[0]?.kind === 'schema' ? reread() : rejection;
    if (!unfitted.ok) return rejection;
    const settle = (result: FullGateResult): FullGateResult => (result.ok ? result : rejection);
    const result = refine(unfitted);
    return result instanceof Promise ? result.then(settle, () => rejection) : settle(result);
  }

  /** The result, unless it has to be waited for. */
  function unlessAsync(checked: Checked): FullGateResult | undefined {
    if (!(checked instanceof Promise)) return checked;
    // Nobody will wait for it, and an unhandled rejection would end the process.
    checked.catch(() => {});
    return undefined;
  }

  return {
    jsonSchema,
    check(text) {
      const plain = read(text);
      if (!standard) return plain;
      const result = plain.ok
        ? unlessAsync(refine(plain))
        : (unlessAsync(askSchemaLibrary(plain, () => read(text, true))) ?? plain);
      if (!result) {
        throw new InputError(
          'The schema has an async refinement, or one that threw. Call checkAsync instead of check.',
        );
      }
      if (!result.ok) return result;
      const { json: _, ...accepted } = result;
      return accepted;
    },
    checkAsync(text) {
      const plain = read(text);
      return plain.ok ? refine(plain) : askSchemaLibrary(plain, () => read(text, true));
    },
    validate(value) {
      const asItIs: Acceptance = { ok: true, value, repairs: [] };
      const plain = validator.limited<GateResult>(JSON.stringify(value)?.length ?? 0, () =>
        validator.isValid(value) ? asItIs : { ok: false, issues: validator.explain(value) },
      );
      const result = unlessAsync(plain.ok ? refine(plain) : askSchemaLibrary(plain, () => asItIs)) ?? plain;
      return result.ok ? [] : result.issues;
    },
  };
}

function andThen<T, U>(value: T | Promise<T>, next: (value: T) => U): U | Promise<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

const gates = new WeakMap<Schema, Gate>();

/** The gate of a schema object, compiled on first use and kept for as long as that object lives. */
export function gateFor<S extends Schema>(schema: S): Gate<InferOutput<S>>;
export function gateFor(schema: Schema): Gate {
  return remember(gates, schema, () => createGate(schema));
}

/**
 * Compiles the schema that a gateway's client sent with its request, and makes that the gate of this object. Formats,
 * and patterns that cannot be run here, are left to the client, whose library gives them its own meaning.
 */
export function gateForClientSchema(schema: JsonSchema): Gate {
  return remember(gates, schema, () => buildGate(schema, 'client'));
}

const unrefinedGates = new WeakMap<Gate, Gate>();

/** A gate that finds the same answer in a reply, but runs none of a Standard Schema's code. */
export function unrefinedGate(gate: Gate): Gate {
  return remember(unrefinedGates, gate, () => buildGate(gate.jsonSchema, 'client'));
}

/** The key of a call's internal option: the gate that will read its text, so that it can confirm a value amid prose. */
export const PARSER_GATE = Symbol('parser gate');
export interface ParserGateOption {
  [PARSER_GATE]?: Gate;
}
