import { InputError } from '../core/index.js';
import { isRecord } from '../data/index.js';
import { type Shape, shapesOf } from '../gate/internal.js';
import type { Values } from '../template/index.js';
import { isMasked } from '../template/internal.js';
import { FieldError } from './errors.js';
import { kindOf, MAX_DEPTH } from './fields.js';
import type { PromptContent } from './version.js';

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
 * Checks the types and choices of whatever is there. An absent field is the template's to miss, and other fields are
 * allowed, so that a large context and the part of it that a run recorded both pass.
 */
export function checkShapes(shapes: ReadonlyMap<string, Shape>, values: Values): void {
  for (const [name, shape] of shapes) {
    const problem = Object.hasOwn(values, name) && misfit(values[name], shape, [name]);
    if (problem) throw new InputError(`Variable ${problem.message}`, { code: 'invalid_variables' });
  }
}

/** A default that the schema refuses would fail every call that relies on it. */
export function checkDefaults(content: PromptContent): void {
  for (const [name, shape] of variableShapes(content)) {
    const problem = misfit(content.variables?.[name]?.default, shape, [name]);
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

function misfit(value: unknown, shape: Shape, path: readonly (string | number)[]): FieldError | undefined {
  if (value === null || value === undefined || path.length > MAX_DEPTH || !shape.types) return undefined;
  const type = Array.isArray(value) ? 'array' : typeof value;
  if (shape.options && typeof value !== 'object' && !shape.options.includes(value) && !isMasked(value)) {
    return new FieldError(path, `must be one of ${shape.options.map((option) => JSON.stringify(option)).join(', ')}.`);
  }
  if (!(shape.types as ReadonlySet<string>).has(type)) {
    return new FieldError(path, `must be of type ${[...shape.types].join(' or ')}, but is ${kindOf(value)}.`);
  }
  if (typeof value !== 'object') return undefined;
  for (const key of Array.isArray(value) ? value.keys() : shape.keys) {
    const problem = Object.hasOwn(value, key) && misfit((value as Values)[key], shape.member(key), [...path, key]);
    if (problem) return problem;
  }
  return undefined;
}
