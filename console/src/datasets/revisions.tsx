import { useMutation } from '@tanstack/react-query';
import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { type DatasetRevision, usePages } from '../api/index.js';
import { type Column, IconButton, PagedTable, timeColumn } from '../ui/index.js';
import { count, whole } from '../wording/index.js';
import { takeBack } from './undo.js';

/** Who changed a dataset, and how. Each change can be taken back. */
export function Revisions({ name }: { name: string }): ReactNode {
  const undo = useMutation({ mutationFn: takeBack });
  const columns: Column<DatasetRevision>[] = [
    {
      title: 'Revision',
      kind: 'fill',
      cell: (it) => (
        <>
          <span className="faint">{it.revision}.</span> {deedOf(it)}
          <span className="hint clip">{[it.createdBy, it.note].filter(Boolean).join(' · ')}</span>
        </>
      ),
    },
    { title: 'Rows after it', kind: 'number', minor: true, cell: ({ rowCount }) => whole(rowCount) },
    timeColumn('When', ({ createdAt }) => createdAt),
    {
      title: 'Take back',
      kind: 'action',
      cell: (it) => (
        <IconButton
          label={`Take back revision ${it.revision}`}
          icon={Undo2}
          disabled={undo.isPending}
          // The second click of a double click would land on another change.
          onClick={({ detail }) => detail < 2 && undo.mutate(it)}
        />
      ),
    },
  ];
  return (
    <PagedTable
      label="Revisions"
      list={usePages('GET /datasets/revisions', { name, limit: 20 })}
      columns={columns}
      empty={null}
    />
  );
}

function deedOf({ added, removed }: DatasetRevision): string {
  if (added === 0) return `Removed ${count(removed, 'row')}`;
  return removed === 0 ? `Added ${count(added, 'row')}` : `Replaced ${count(removed, 'row')} with ${whole(added)}`;
}
