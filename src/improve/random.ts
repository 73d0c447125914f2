import { createHash } from 'node:crypto';

/** Gives numbers from 0 up to 1. */
export type Random = () => number;

/** A number from 0 up to 1 that depends only on the text. */
export function hashToUnit(text: string): number {
  return createHash('sha256').update(text).digest().readUInt32BE() / 2 ** 32;
}

export function seededRandom(seed: number): Random {
  let drawn = 0;
  return () => hashToUnit(`${seed} ${drawn++}`);
}

export function shuffled<T>(items: Iterable<T>, random: Random): T[] {
  return sortedBy([...items], random);
}

/** Lowest first, and stable. Each key is computed once. */
export function sortedBy<T>(items: readonly T[], keyOf: (item: T) => number): T[] {
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => a.key - b.key)
    .map(({ item }) => item);
}
