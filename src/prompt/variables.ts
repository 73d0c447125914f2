import { InputError } from '../core/index.js';
import { defined, isRecord } from '../data/index.js';
import { type Shape, shapesOf } from '../gate/internal.js';
import { checkVariables, type Values, type VariableDeclaration } from '../template/index.js';
import { isMasked } from '../template/internal.js';
import { hasBounds, whyOutOfBounds } from './bounds.js';
import { FieldError, type FieldPath } from './errors.js';
import { kindOf, MAX_DEPTH, readJsonField, readOptionalText, readRecord, readTextField } from './fields.js';
import type { PromptContent } from './version.js';

const DECLARATION_KEYS = ['type', 'default', 'required', 'description'];
const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'any'];

/** Reads name to default, name to declaration, or a mixture. A default that is an object can be `{ default: … }`. */
export function readVariables(json: unknown): Record<string, VariableDeclaration> {
  return Object.fromEntries(
    Object.entries(readRecord(json ?? {}, ['variables']))
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [
        readTextField(name, ['variables']),
        readDeclaration(isDeclaration(value) ? value : { default: value }, ['variables', name]),
      ]),
  );
}

/** One recognised key is enough, so that a declaration with a misspelt key is an error and not a default value. */
function isDeclaration(value: unknown): boolean {
  if (!isRecord(value)) return false;
  if (Object.hasOwn(value, 'default') || typeof value.required === 'boolean' || isType(value.type)) return true;
  return Object.keys(value).every((key) => DECLARATION_KEYS.includes(key));
}

function isType(value: unknown): value is VariableDeclaration['type'] {
  return TYPES.includes(value as string);
}

function readDeclaration(value: unknown, path: FieldPath): VariableDeclaration {
  const fields = readRecord(value, path, DECLARATION_KEYS);
  const type = fields.type === 'any' ? undefined : (fields.type ?? undefined);
  const required = fields.required ?? undefined;
  if (type !== undefined && !isType(type)) {
    throw new FieldError(
      [...path, 'type'],
      `must be one of ${TYPES.join(', ')}. If this object is the variable's default, write { default: … }.`,
    );
  }
  if (required !== undefined && typeof required !== 'boolean') {
    throw new FieldError([...path, 'required'], `must be true or false, not ${kindOf(required)}.`);
  }
  const fallback = fields.default === undefined ? undefined : readJsonField(fields.default, [...path, 'default']);
  try {
    checkVariables({ fallback: { type } }, { fallback });
  } catch (error) {
    throw new FieldError([...path, 'default'], `must be of type ${type}, not ${kindOf(fallback)}.`, error);
  }
  const description = readOptionalText(fields.description, [...path, 'description']);
  return defined({ type, default: fallback, required, description });
}

// A file's `input.schema` can say more than a variable's declaration: its choices, and what is inside it.

/** The shape of each declared variable that the schema describes. */
export function variableShapes({ variables = {}, metadata }: PromptContent): Map<string, Shape> {
  if (!isRecord(metadata?.inputSchema)) return new Map();
  const { root } = shapesOf(metadata.inputSchema);
  return new Map(
    [...root.keys].filter((name) => Object.hasOwn(variables, name)).map((name) => [name, root.member(name)]),
  );
}

/** Each way that a template can spell an optional field: `user.nick`, and `nick` inside `{{#with user}}` or a loop. */
export function optionalFields(shapes: ReadonlyMap<string, Shape>): string[] {
  const spellings = new Set<string>();
  const seen = new Set<Shape>();
  function visit(shape: Shape, path: readonly string[]): void {
    for (const key of shape.keys) {
      if (shape.required.has(key)) continue;
      for (let from = 0; from <= path.length; from++) spellings.add([...path.slice(from), key].join('.'));
    }
    if (seen.has(shape)) return;
    seen.add(shape);
    for (const key of shape.keys) visit(shape.member(key), [...path, key]);
    if (shape.types?.has('array')) visit(shape.member(0), []);
  }
  for (const [name, shape] of shapes) visit(shape, [name]);
  return [...spellings].filter((spelling) => !shapes.has(spelling));
}

/**
 * Checks the types and choices of whatever is there, and the bounds of the `bounded` variables. An absent field is reported by the template, and extra
 * fields are allowed, so that a large context and the part of it that a run recorded both pass.
 */
export function checkShapes(shapes: ReadonlyMap<string, Shape>, values: Values, bounded: ReadonlySet<string>): void {
  for (const [name, shape] of shapes) {
    const problem = Object.hasOwn(values, name) && findMismatch(values[name], shape, [name], bounded.has(name));
    if (problem) throw new InputError(`Variable ${problem.message}`, { code: 'invalid_variables' });
  }
}

/** A default that the schema refuses would fail every call that relies on it. */
export function checkDefaults(content: PromptContent): void {
  for (const [name, shape] of variableShapes(content)) {
    const problem = findMismatch(content.variables?.[name]?.default, shape, [name], hasBounds(shape));
    if (problem) throw new FieldError(['variables', name, 'default'], `does not fit the schema: ${problem.message}`);
  }
}

/** Whether a path such as `user.email` names a field that its variable's schema rules out. */
export function isUnknownField(shapes: ReadonlyMap<string, Shape>, [name = '', ...keys]: readonly string[]): boolean {
  let shape = shapes.get(name);
  for (const key of keys) {
    if (!shape) return false;
    if (!shape.keys.has(key)) {
      return shape.schemas.some((schema) => schema.additionalProperties === false && !schema.patternProperties);
    }
    shape = shape.member(key);
  }
  return false;
}

function findMismatch(
  value: unknown,
  shape: Shape,
  path: readonly (string | number)[],
  bounded: boolean,
): FieldError | undefined {
  if (value === null || value === undefined || path.length > MAX_DEPTH) return undefined;
  const excess = bounded && !isMasked(value) && whyOutOfBounds(value, shape);
  if (excess) return new FieldError(path, `is out of bounds. ${excess}`);
  if (!shape.types) return undefined;
  const type = Array.isArray(value) ? 'array' : typeof value;
  if (shape.options && typeof value !== 'object' && !shape.options.includes(value) && !isMasked(value)) {
    return new FieldError(path, `must be one of ${shape.options.map((option) => JSON.stringify(option)).join(', ')}.`);
  }
  if (!(shape.types as ReadonlySet<string>).has(type)) {
    return new FieldError(path, `must be of type ${[...shape.types].join(' or ')}, but is ${kindOf(value)}.`);
  }
  if (typeof value !== 'object') return undefined;
  for (const key of Array.isArray(value) ? value.keys() : shape.keys) {
    const problem =
      Object.hasOwn(value, key) && findMismatch((value as Values)[key], shape.member(key), [...path, key], bounded);
    if (problem) return problem;
  }
  return undefined;
}
