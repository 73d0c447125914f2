import { type RawBuilder, sql } from 'kysely';
import type { MomentColumns } from './tables.js';

/** Adds one value to running moments, or with a weight of -1 takes it out again. */
export function addValue(moments: MomentColumns, value: number, weight = 1): void {
  moments.n += weight;
  moments.sum += weight * value;
  moments.sum_sq += weight * value * value;
}

/** The assignments of an upsert that adds the new row's moments to the stored ones. */
export function addedMoments(table: string): Record<keyof MomentColumns, RawBuilder<number>> {
  const added = (column: string) => sql<number>`${sql.id(table, column)} + ${sql.id('excluded', column)}`;
  return { n: added('n'), sum: added('sum'), sum_sq: added('sum_sq') };
}

export function noMoments(): MomentColumns {
  return { n: 0, sum: 0, sum_sq: 0 };
}

export function addMoments(moments: MomentColumns, { n, sum, sum_sq }: MomentColumns): void {
  moments.n += n;
  moments.sum += sum;
  moments.sum_sq += sum_sq;
}
