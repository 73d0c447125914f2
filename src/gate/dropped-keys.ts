import { isRecord } from '../data/index.js';
import { pointer } from './json.js';
import type { Repair } from './result.js';
import { alternatives, type Shape } from './shape.js';

/** The undeclared keys of a reply that a schema library left out of its value, as `z.object` does. */
export function findDroppedKeys(json: unknown, value: unknown, root: Shape): Repair[] {
  const repairs: Repair[] = [];
  const keys: (string | number)[] = [];
  function enter(key: string | number, written: unknown, kept: unknown): void {
    if (written === kept) return;
    keys.push(key);
    visit(written, kept);
    keys.pop();
  }
  function visit(written: unknown, kept: unknown): void {
    if (Array.isArray(written) && Array.isArray(kept) && written.length === kept.length) {
      for (let index = 0; index < written.length; index++) enter(index, written[index], kept[index]);
    } else if (isRecord(written) && isRecord(kept)) {
      for (const key of Object.keys(written)) {
        if (Object.hasOwn(kept, key)) enter(key, written[key], kept[key]);
        else if (isUndeclared(root, [...keys, key])) {
          repairs.push({ kind: 'unknown_key', path: [...keys, key].map(String).reduce(pointer, '') });
        }
      }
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
