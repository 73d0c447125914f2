import type { Compilable, CompiledQuery } from 'kysely';
import { remember } from '../../../data/index.js';
import { dialectOf, type Queries } from '../query-builder.js';

const MOST_ROWS = 64;

/**
 * Makes an insert that is compiled once and then only bound, since compiling costs more than the insert itself. Rows
 * go in chunks whose sizes are powers of two, so that few statements are ever prepared, and a column is left out until
 * some row has a value for it. Every row must have the same keys in the same order, a column's default must be null,
 * and `build` may bind nothing but the rows.
 */
export function bulkInsert<Row extends object, Result>(
  build: (tx: Queries, rows: Row[]) => Compilable<Result>,
): (tx: Queries, rows: readonly Row[]) => Promise<Result[]> {
  const compiled = new Map<string, CompiledQuery<Result>>();
  /** The positions of the columns that have ever had a value. It only grows, so its size names it. */
  const used = new Set<number>();

  function statement(tx: Queries, sample: Row, size: number): CompiledQuery<Result> {
    return remember(compiled, `${dialectOf(tx)} ${used.size} ${size}`, () => {
      // Compiled from blanks, so that no user content stays in memory with the statement.
      const columns = Object.keys(sample);
      const blank = Object.fromEntries([...used].map((position) => [columns[position], 0]));
      return build(tx, Array(size).fill(blank)).compile();
    });
  }

  function parametersOf(rows: readonly Row[]): unknown[] {
    const table: unknown[][] = rows.map((row) => Object.values(row));
    for (const position of table[0]?.keys() ?? []) {
      if (!used.has(position) && table.some((values) => values[position] !== null)) used.add(position);
    }
    const positions = [...used];
    const parameters: unknown[] = [];
    for (const values of table) for (const position of positions) parameters.push(values[position]);
    return parameters;
  }

  return async (tx, rows) => {
    const results: Result[] = [];
    for (let start = 0, size = MOST_ROWS; start < rows.length; start += size) {
      while (size > rows.length - start) size /= 2;
      const parameters = parametersOf(rows.slice(start, start + size));
      const query = { ...statement(tx, rows[start] as Row, size), parameters };
      results.push(...(await tx.executeQuery<Result>(query)).rows);
    }
    return results;
  };
}
