import { FlaskConical, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { type EvalReport, usePages } from '../api/index.js';
import { useView } from '../browser/index.js';
import { EVAL_TABS } from '../datasets/index.js';
import { Badge, Button, type Column, Empty, Page, PagedTable, timeColumn } from '../ui/index.js';
import { percent, whole } from '../wording/index.js';
import { RunEvalDialog } from './run-eval-dialog.js';
import { scorersOf, VERDICTS } from './verdicts.js';

export const EVAL_COLUMNS: Column<EvalReport>[] = [
  {
    title: 'Versions',
    kind: 'fill',
    cell: ({ versions, data }) => (
      <>
        {versions.map(({ ref }) => ref).join(' and ')}
        <span className="hint clip">{data}</span>
      </>
    ),
  },
  {
    title: 'Scores',
    kind: 'number',
    minor: true,
    cell: (report) =>
      scorersOf(report).map(({ name, versions }) => (
        <div key={name}>
          {name && `${name}: `}
          {versions.map(({ score }) => percent(score)).join(' → ')}
        </div>
      )),
  },
  {
    title: 'Verdict',
    cell: (report) => (
      <span className="row tight">
        {scorersOf(report).flatMap(({ name, comparisons }) =>
          comparisons.map(({ candidate, verdict }) => (
            <Badge key={`${name} ${candidate}`} tone={VERDICTS[verdict].tone}>
              {name && `${name}: `}
              {VERDICTS[verdict].label}
            </Badge>
          )),
        )}
      </span>
    ),
  },
  { title: 'Rows', kind: 'number', minor: true, cell: ({ rowCount }) => whole(rowCount) },
  { title: 'By', minor: true, cell: ({ createdBy }) => createdBy },
  timeColumn('When', ({ createdAt }) => createdAt),
];

export function EvalsPage(): ReactNode {
  const [view, setView] = useView();
  const create = (
    <Button variant="primary" icon={Plus} onClick={() => setView({ new: 1 })}>
      Run an eval
    </Button>
  );
  return (
    <Page title="Evals" tabs={EVAL_TABS} actions={create}>
      <PagedTable
        label="Evals"
        list={usePages('GET /evals', {})}
        columns={EVAL_COLUMNS}
        linkOf={({ id }) => `/evals/${id}`}
        empty={
          <Empty icon={FlaskConical} title="No evals yet" action={create}>
            An eval scores two versions on the same rows, before either meets a real caller.
          </Empty>
        }
      />
      {view.new && (
        <RunEvalDialog dataset={view.dataset} onClose={() => setView({ new: undefined, dataset: undefined })} />
      )}
    </Page>
  );
}
