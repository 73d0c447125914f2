import { isObject } from '../data/index.js';
import type { JsonSchema } from './schema.js';
import { resembles, type Shape, shapesOf } from './shape.js';

/**
 * A copy of `value` with every object's keys in the schema's order. Undeclared keys follow, in their own order.
 *
 * @example
 * orderKeys({ score: 4, why: 'Clear.' }, { properties: { why: {}, score: {} } }); // { why: 'Clear.', score: 4 }
 */
export function orderKeys<T>(value: T, jsonSchema: JsonSchema): T {
  return order(value, [shapesOf(jsonSchema).root]) as T;
}

function order(value: unknown, shapes: Shape[]): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const applying = new Set(shapes);
  for (const { unions } of applying) {
    for (const branches of unions) {
      const likely = branches.filter((branch) => resembles(branch, value));
      const branch = likely.find(({ keys }) => Object.keys(value).every((key) => keys.has(key))) ?? likely[0];
      if (branch) applying.add(branch);
    }
  }
  const membersAt = (key: string | number): Shape[] => [...applying].map((shape) => shape.member(key));
  if (!isObject(value)) return (value as unknown[]).map((item, index) => order(item, membersAt(index)));
  const declared = [...applying].flatMap(({ keys }) => [...keys]).filter((key) => Object.hasOwn(value, key));
  const keys = [...new Set([...declared, ...Object.keys(value)])];
  return Object.fromEntries(keys.map((key) => [key, order(value[key], membersAt(key))]));
}
