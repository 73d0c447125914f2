import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Page, Pages } from '../api/index.js';
import { Button } from './button.js';
import { Loaded, Notice } from './states.js';
import { Time } from './text.js';

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** `fill` and `lead` take the room that is left. The first cuts its text short, and the second wraps it. */
  kind?: 'fill' | 'lead' | 'number' | 'action';
  /** Left out on a narrow screen. */
  minor?: boolean;
}

interface TableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  /** Makes the whole row a link, by its first cell. */
  linkOf?(row: Row): string;
  /** In a card of its own, instead of from edge to edge. */
  framed?: boolean;
}

export function Table<Row>({
  label,
  columns,
  rows,
  linkOf,
  framed,
}: TableProps<Row> & { rows: readonly Row[] }): ReactNode {
  const classes = columns.map(({ kind, minor }) => [kind, minor && 'minor'].filter(Boolean).join(' '));
  const table = (
    <table className="table" aria-label={label}>
      <thead>
        <tr>
          {columns.map(({ title, kind }, at) => (
            <th key={at} className={classes[at]} scope="col">
              <span className={kind === 'action' ? 'sr-only' : undefined}>{title}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={linkOf?.(row) ?? index}>
            {columns.map(({ cell }, at) => (
              <td key={at} className={classes[at]}>
                {at === 0 && linkOf ? (
                  <Link className="row-link" to={linkOf(row)}>
                    {cell(row)}
                  </Link>
                ) : (
                  cell(row)
                )}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
  return framed ? (
    <div className="card" tabIndex={0}>
      {table}
    </div>
  ) : (
    table
  );
}

export function PagedTable<Row>({
  list,
  empty,
  ...table
}: TableProps<Row> & { list: Pages<Page<Row>>; empty: ReactNode }): ReactNode {
  return (
    <Loaded query={list}>
      {(rows) =>
        rows.length === 0 && !list.more ? (
          empty
        ) : (
          <div aria-busy={list.outdated}>
            <Table {...table} rows={rows} />
            {rows.length === 0 && <Notice>Nothing so far. Show more to look further back.</Notice>}
            <ShowMore list={list} />
          </div>
        )
      }
    </Loaded>
  );
}

export function ShowMore({ list: { more, error } }: { list: Pages<Page<unknown>> }): ReactNode {
  if (!more && !error) return null;
  return (
    <div className="show-more">
      {error && <Notice tone="bad">{error.message}</Notice>}
      {more && (
        <Button busy={more.busy} onClick={() => more.load()}>
          Show more
        </Button>
      )}
    </div>
  );
}

/** A column that says how long ago something was. */
export function timeColumn<Row>(title: string, timeOf: (row: Row) => number | string): Column<Row> {
  const cell = (row: Row): ReactNode => (
    <span className="faint">
      <Time at={timeOf(row)} />
    </span>
  );
  return { title, kind: 'number', cell };
}
