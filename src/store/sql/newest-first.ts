import { type SelectQueryBuilder, sql } from 'kysely';
import { numericCursor, pageLimit, toPage } from '../arguments.js';
import type { Page, PageQuery } from '../store.js';

/** One page of a selection, in falling order of a column that numbers its rows. */
export async function newestFirst<Tables, From extends keyof Tables, Row>(
  select: SelectQueryBuilder<Tables, From, Row>,
  column: keyof NoInfer<Row> & string,
  query: PageQuery,
): Promise<Page<Row>> {
  const limit = pageLimit(query);
  const before = numericCursor(query);
  const earlier = before === undefined ? select : select.where(sql.ref(column), '<', before);
  const rows = await earlier
    .orderBy(sql.ref(column), 'desc')
    .limit(limit + 1)
    .execute();
  return toPage(rows as Row[], limit, (row) => String(row[column]));
}
