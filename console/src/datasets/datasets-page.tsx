import { Plus, Table2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type DatasetRevision, usePages } from '../api/index.js';
import { Button, type Column, Empty, Page, PagedTable, timeColumn } from '../ui/index.js';
import { whole } from '../wording/index.js';
import { AddRowsDialog } from './add-rows-dialog.js';
import { datasetPath } from './names.js';

export const EVAL_TABS = [
  ['Results', '/evals'],
  ['Datasets', '/evals/datasets'],
] as const;

export const DATASET_COLUMNS: Column<DatasetRevision>[] = [
  { title: 'Dataset', kind: 'fill', cell: ({ name }) => name },
  { title: 'Rows', kind: 'number', cell: ({ rowCount }) => whole(rowCount) },
  { title: 'Changed by', minor: true, cell: ({ createdBy }) => createdBy },
  timeColumn('When', ({ createdAt }) => createdAt),
];

export function DatasetsPage(): ReactNode {
  const [creating, setCreating] = useState(false);
  const create = (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New dataset
    </Button>
  );
  return (
    <Page title="Evals" tabs={EVAL_TABS} actions={create}>
      <PagedTable
        label="Datasets"
        list={usePages('GET /datasets', {})}
        columns={DATASET_COLUMNS}
        linkOf={datasetPath}
        empty={
          <Empty icon={Table2} title="No datasets yet" action={create}>
            A dataset keeps the rows that you test versions on. Press D on any run to start one, or bring a spreadsheet.
          </Empty>
        }
      />
      {creating && <AddRowsDialog onClose={() => setCreating(false)} />}
    </Page>
  );
}
