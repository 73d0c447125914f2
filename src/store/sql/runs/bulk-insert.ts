import type { Compilable, CompiledQuery } from 'kysely';
import { dialectOf, type Queries } from '../query-builder.js';
import { entryOf } from './moments.js';

const MOST_ROWS = 64;

/**
 * Makes an insert that is compiled once and then only bound, since compiling costs more than the insert itself. Rows
 * go in chunks whose sizes are powers of two, so that few statements are ever prepared. Every row must have the same
 * keys in the same order, and `build` may bind nothing but the rows.
 */
export function bulkInsert<Row extends object, Result>(
  build: (tx: Queries, rows: Row[]) => Compilable<Result>,
): (tx: Queries, rows: readonly Row[]) => Promise<Result[]> {
  const compiled = new Map<string, CompiledQuery<Result>>();

  return async (tx, rows) => {
    const dialect = dialectOf(tx);
    const results: Result[] = [];
    for (let start = 0, size = MOST_ROWS; start < rows.length; start += size) {
      while (size > rows.length - start) size /= 2;
      const chunk = rows.slice(start, start + size);
      // Compiled from blanks, so that no user content stays in memory with the statement.
      const query = entryOf(compiled, `${dialect} ${size}`, () => build(tx, chunk.map(blank)).compile());
      const parameters = ([] as unknown[]).concat(...chunk.map((row) => Object.values(row)));
      results.push(...(await tx.executeQuery<Result>({ ...query, parameters })).rows);
    }
    return results;
  };
}

function blank<Row extends object>(row: Row): Row {
  return Object.fromEntries(Object.keys(row).map((column) => [column, 0])) as Row;
}
