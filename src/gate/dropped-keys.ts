import { isRecord, own } from '../data/index.js';
import { pointer } from './json.js';
import type { Repair } from './result.js';
import { alternatives, type Shape } from './shape.js';

/** The undeclared keys of a reply that a schema library left out of its value, as `z.object` does. */
export function findDroppedKeys(json: unknown, value: unknown, root: Shape): Repair[] {
  const repairs: Repair[] = [];
  const keys: (string | number)[] = [];
  function visit(written: unknown, kept: unknown): void {
    if (written === kept) return;
    const isList = Array.isArray(written) && Array.isArray(kept) && written.length === kept.length;
    if (!isList && !(isRecord(written) && isRecord(kept))) return;
    for (const key of isList ? written.keys() : Object.keys(written as object)) {
      keys.push(key);
      if (Object.hasOwn(kept as object, key)) visit(own(written, String(key)), own(kept, String(key)));
      else if (isUndeclared(root, keys))
        repairs.push({ kind: 'unknown_key', path: keys.map(String).reduce(pointer, '') });
      keys.pop();
    }
  }
  visit(json, value);
  return repairs;
}

/** A declared key that is gone was taken by the author's own transform. */
function isUndeclared(root: Shape, path: readonly (string | number)[]): boolean {
  let holders = alternatives(root);
  for (const key of path.slice(0, -1))
    holders = [...new Set(holders.flatMap((shape) => alternatives(shape.member(key))))];
  return holders.some(({ keys }) => keys.size > 0) && !holders.some(({ keys }) => keys.has(String(path.at(-1))));
}
