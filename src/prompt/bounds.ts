// What an input schema asks of a value beyond its type: limits, patterns and formats.
import { jsonTypeOf, remember } from '../data/index.js';
import { createGate, type Gate } from '../gate/index.js';
import { allows, alternatives, type Shape } from '../gate/internal.js';

const BOUNDS = new Set([
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ...['minLength', 'maxLength', 'pattern', 'format'],
  ...['minItems', 'maxItems', 'uniqueItems'],
]);
/** A recursive `allOf` gives new shapes without end. */
const MOST_SHAPES = 10_000;

const gates = new WeakMap<Shape, Gate[]>();

/** Most shapes have no bounds, and so load no validator. */
function gatesOf(shape: Shape): Gate[] {
  return remember(gates, shape, () =>
    shape.schemas.flatMap((schema) => {
      const bounds = Object.entries(schema).filter(([key]) => BOUNDS.has(key));
      return bounds.length > 0 ? [createGate(Object.fromEntries(bounds))] : [];
    }),
  );
}

/** Why a value is outside its own bounds, or those of every branch of a union that takes its type. */
export function whyOutOfBounds(value: unknown, shape: Shape): string | undefined {
  const [issue] = gatesOf(shape).flatMap((gate) => gate.validate(value));
  if (issue) return issue.message;
  for (const union of shape.unions) {
    const branches = union.filter((branch) => allows(branch, jsonTypeOf(value)));
    const issues = branches.map((branch) => gatesOf(branch).flatMap((gate) => gate.validate(value))[0]);
    if (issues.length > 0 && issues.every(Boolean)) return issues[0]?.message;
  }
  return undefined;
}

/** Whether a shape has bounds at any depth. It compiles them all, so it throws if one cannot be used. */
export function hasBounds(root: Shape): boolean {
  const shapes = new Set([root]);
  for (const shape of shapes) {
    if (shapes.size > MOST_SHAPES) break;
    for (const branch of alternatives(shape)) shapes.add(branch);
    for (const key of shape.keys) shapes.add(shape.member(key));
    if (shape.types?.has('array')) shapes.add(shape.member(0));
  }
  return [...shapes].flatMap(gatesOf).length > 0;
}
