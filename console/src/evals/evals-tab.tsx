import { FlaskConical, Plus, Table2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useOutletContext } from 'react-router';
import { type PromptEntry, usePages } from '../api/index.js';
import { useView } from '../browser/index.js';
import { AddRowsDialog, DATASET_COLUMNS, datasetPath, useDatasetsOf } from '../datasets/index.js';
import { Button, Empty, Loaded, PagedTable, Section, Table } from '../ui/index.js';
import { EVAL_COLUMNS } from './evals-page.js';
import { RunEvalDialog } from './run-eval-dialog.js';

/** A prompt's datasets, and the evals that ran its versions. */
export function EvalsTab(): ReactNode {
  const { name } = useOutletContext<PromptEntry>();
  const [view, setView] = useView();
  const [creating, setCreating] = useState(false);
  const datasets = useDatasetsOf(name);
  return (
    <div className="pad measure stack loose">
      <Section
        title="Datasets"
        hint="The rows that this prompt’s versions are tested on."
        actions={
          <Button icon={Plus} onClick={() => setCreating(true)}>
            New dataset
          </Button>
        }
      >
        <Loaded query={datasets}>
          {(found) =>
            found.length > 0 ? (
              <Table framed label="Datasets" rows={found} columns={DATASET_COLUMNS} linkOf={datasetPath} />
            ) : (
              <Empty framed icon={Table2} title="Collect some rows first">
                Correct one of this prompt’s runs, then press D. Or make a new dataset from a spreadsheet.
              </Empty>
            )
          }
        </Loaded>
      </Section>
      <Section
        title="Results"
        hint="An eval scores two versions on the same rows, before either meets a real caller."
        actions={
          <Button icon={FlaskConical} onClick={() => setView({ new: 1 })}>
            Run an eval
          </Button>
        }
      >
        <PagedTable
          framed
          label="Evals"
          list={usePages('GET /evals', { prompt: name, limit: 20 })}
          columns={EVAL_COLUMNS}
          linkOf={({ id }) => `/evals/${id}`}
          empty={
            <Empty framed icon={FlaskConical} title="No evals yet">
              Run one on a dataset, a file or recent runs.
            </Empty>
          }
        />
      </Section>
      {creating && <AddRowsDialog prompt={name} onClose={() => setCreating(false)} />}
      {view.new && (
        <RunEvalDialog
          prompt={name}
          dataset={view.dataset}
          onClose={() => setView({ new: undefined, dataset: undefined })}
        />
      )}
    </div>
  );
}
