import { Download, Ellipsis, FlaskConical, Plus, SearchX, Table2, Trash2, Upload } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Navigate } from 'react-router';
import { inspectTemplate } from '../../../src/template/index.js';
import {
  type DatasetRevision,
  type DatasetRow,
  pathTo,
  promptPath,
  request,
  useIsAdmin,
  usePages,
  useRead,
} from '../api/index.js';
import { download, useView } from '../browser/index.js';
import { startingVersion } from '../draft/index.js';
import {
  Button,
  type Column,
  Empty,
  FilterField,
  IconButton,
  LinkButton,
  Loaded,
  Menu,
  Page,
  PagedTable,
  Segments,
  toastError,
} from '../ui/index.js';
import { count, excerpt } from '../wording/index.js';
import { AddRowsDialog } from './add-rows-dialog.js';
import { DeleteDialog } from './delete-dialog.js';
import { promptOf } from './names.js';
import { Revisions } from './revisions.js';
import { beginEdit, beginNewRow, RowEditor } from './row-dialog.js';

const TRAIL = [['Datasets', '/evals/datasets']] as const;

export function DatasetPage(): ReactNode {
  const [view] = useView();
  // An eval's report names a revision, and this page shows only the newest.
  const [name = ''] = (view.name ?? '').split('@');
  const query = useRead('GET /datasets/get', { name }, { enabled: name !== '' });
  if (!name) return <Navigate to="/evals/datasets" replace />;
  if (query.data) return <Dataset key={name} dataset={query.data} />;
  return (
    <Page title={name} trail={TRAIL}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

function Dataset({ dataset }: { dataset: DatasetRevision }): ReactNode {
  const { name, rowCount, missing } = dataset;
  const isAdmin = useIsAdmin();
  const [{ search, show = 'rows' }, setView] = useView();
  const [dialog, setDialog] = useState<'import' | 'delete'>();
  const close = (): void => setDialog(undefined);
  const list = usePages('GET /datasets/rows', { name, search, newestFirst: true });
  const owner = promptOf(name);
  const isOwned = useRead('GET /prompts', { search: owner, limit: 100 }).data?.items.some((it) => it.name === owner);
  const entry = useRead('GET /prompts/get', { name: owner }, { enabled: Boolean(isOwned) }).data;
  const version = entry && startingVersion(entry);
  const variables = (): string[] => [
    ...inspectTemplate(version?.template ?? '').variables.flatMap((use) =>
      use.scoped || use.name === 'input' ? [] : use.name,
    ),
    ...(list.data ?? []).flatMap((row) => Object.keys(row.variables)),
  ];
  const newCase = (
    <Button icon={Plus} onClick={() => beginNewRow(name, variables())}>
      New row
    </Button>
  );
  const evalView = { new: 1, dataset: name };

  return (
    <Page
      title={entry ? name.slice(owner.length + 1) : name}
      trail={entry ? [...TRAIL, [owner, promptPath(owner, 'evals')]] : TRAIL}
      actions={
        <>
          {newCase}
          {rowCount > 0 && (
            <LinkButton
              variant="primary"
              icon={FlaskConical}
              to={entry ? promptPath(owner, 'evals', evalView) : pathTo('/evals', evalView)}
            >
              Run an eval
            </LinkButton>
          )}
          <Menu
            trigger={<IconButton label="More" icon={Ellipsis} />}
            items={[
              { label: 'Import rows', icon: Upload, run: () => setDialog('import') },
              rowCount > 0 && { label: 'Download as CSV', icon: Download, run: () => downloadCsv(dataset) },
              isAdmin && { label: 'Delete the dataset', icon: Trash2, run: () => setDialog('delete') },
            ]}
          />
        </>
      }
    >
      <div className="toolbar">
        <Segments
          label="Show"
          value={show}
          options={[
            ['rows', 'Rows'],
            ['revisions', 'Revisions'],
          ]}
          onChange={(next) => setView({ show: next })}
        />
        {show === 'rows' && (
          <FilterField main label="Search the rows" value={search} onChange={(text) => setView({ search: text })} />
        )}
        <span className="grow" />
        <span className="hint">
          {count(rowCount, 'row')} in all, last changed first.
          {missing > 0 && ` It has lost ${count(missing, 'row')}, as when a user’s data is erased.`}
        </span>
      </div>
      {show === 'revisions' ? (
        <Revisions name={name} />
      ) : (
        <PagedTable
          label="Rows"
          list={list}
          columns={columnsOf(name)}
          empty={
            search ? (
              <Empty icon={SearchX} title="No row has that text">
                The search looks at inputs, variables and expected answers.
              </Empty>
            ) : (
              <Empty icon={Table2} title="No rows yet" action={newCase}>
                Press D on a run to add it, or write a row yourself.
              </Empty>
            )
          }
        />
      )}
      <RowEditor dataset={name} schema={version?.output} />
      {dialog === 'import' && <AddRowsDialog dataset={name} prompt={entry?.name} onClose={close} />}
      {dialog === 'delete' && <DeleteDialog dataset={dataset} onClose={close} />}
    </Page>
  );
}

function downloadCsv({ name, revision }: DatasetRevision): void {
  request('GET /datasets/export', { name: `${name}@${revision}`, format: 'csv' }).then(download, toastError);
}

function columnsOf(dataset: string): Column<DatasetRow>[] {
  return [
    {
      title: 'Input',
      kind: 'fill',
      cell: (row) => (
        <button type="button" className="row-link case" onClick={() => beginEdit(dataset, row)}>
          <span className="clip">{gistOf(row.input) || gistOf(row.variables) || 'No input'}</span>
          {row.input != null && <span className="hint clip">{gistOf(row.variables)}</span>}
        </button>
      ),
    },
    {
      title: 'Expected answer',
      cell: ({ expected }) => (
        <span className="clip expected">{gistOf(expected) || <span className="faint">None</span>}</span>
      ),
    },
    { title: 'From', minor: true, cell: ({ setup }) => <span className="faint">{setup && 'A run'}</span> },
  ];
}

/** A value on one line: a conversation by its last message, and an object by its fields, the shortest first. */
function gistOf(value: unknown): string {
  if (Array.isArray(value)) return excerpt(value.at(-1)?.content ?? value);
  if (typeof value !== 'object' || value === null) return excerpt(value);
  const fields = Object.entries(value).map(([field, part]) => `${field}: ${excerpt(part)}`);
  return excerpt(fields.sort((a, b) => a.length - b.length).join(' · '));
}
