import type { JsonSchema } from '../gate/index.js';
import { allows, alternatives, type Shape, shapesOf } from '../gate/internal.js';

/** A field that is gone (`after` is undefined), or that may now hold what it could not hold before. */
export interface OutputChange {
  path: string;
  before: string;
  after?: string;
}

/** What a reader of `live`'s values would trip over in `next`'s. New fields and narrower types are no change. */
export function outputChanges(live: JsonSchema, next: JsonSchema): OutputChange[] {
  const changes: OutputChange[] = [];
  // A recursive schema comes back to shapes that are already being compared.
  const compared = new Set<string>();
  const ids = new Map<Shape, number>();
  const idsOf = (shapes: Shape[]): unknown[] =>
    [...new Set(shapes)].map((shape) => ids.get(shape) ?? ids.set(shape, ids.size).get(shape)).sort();

  function compare(path: string, old: Shape[], fresh: Shape[]): void {
    const before = typeNames(old);
    const after = typeNames(fresh);
    if (!after.every((type) => admits(before, type))) {
      changes.push({ path, before: before.join(' or '), after: after.join(' or ') });
      return;
    }
    const pair = `${idsOf(old)} ${idsOf(fresh)}`;
    if (compared.has(pair)) return;
    compared.add(pair);

    for (const key of new Set(old.flatMap(alternatives).flatMap(({ keys }) => [...keys]))) {
      const at = path ? `${path}.${key}` : key;
      const successors = fieldShapes(fresh, key);
      if (successors.length === 0) changes.push({ path: at, before: typeNames(fieldShapes(old, key)).join(' or ') });
      else if (old.every((shape) => requires(shape, key)) && !fresh.every((shape) => requires(shape, key))) {
        changes.push({ path: at, before: 'required', after: 'optional' });
      } else compare(at, fieldShapes(old, key), successors);
    }
    if (before.includes('array') && after.includes('array')) compare(`${path}[]`, itemShapes(old), itemShapes(fresh));
  }

  compare('', [shapesOf(live).root], [shapesOf(next).root]);
  return changes;
}

function typeNames(shapes: Shape[]): string[] {
  const names = shapes.flatMap((shape) =>
    [...(shape.types ?? ['any'])].map((type) => (type === 'number' && isWhole(shape) ? 'integer' : type)),
  );
  return [...new Set(names)];
}

function isWhole({ schemas, options, unions }: Shape): boolean {
  if (options) return options.every((option) => typeof option !== 'number' || Number.isInteger(option));
  if (schemas.some(({ type }) => [type].flat().includes('integer'))) return true;
  return unions.some((branches) => branches.every((branch) => !allows(branch, 'number') || isWhole(branch)));
}

function admits(types: string[], type: string): boolean {
  return types.includes('any') || types.includes(type) || (type === 'integer' && types.includes('number'));
}

function requires(shape: Shape, key: string): boolean {
  if (shape.required.has(key) || !allows(shape, 'object')) return true;
  return shape.unions.some((branches) => branches.every((branch) => requires(branch, key)));
}

function fieldShapes(shapes: Shape[], key: string): Shape[] {
  return shapes.flatMap(alternatives).flatMap((shape) => (shape.keys.has(key) ? [shape.member(key)] : []));
}

function itemShapes(shapes: Shape[]): Shape[] {
  const lists = shapes.flatMap(alternatives).filter((shape) => shape.unions.length === 0 && allows(shape, 'array'));
  return lists.map((shape) => shape.member(0));
}
