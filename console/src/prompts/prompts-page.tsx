import { useQueries } from '@tanstack/react-query';
import { Blocks, FileText, Folder, PencilLine, Plus, SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { type PromptPage, pathTo, promptPath, readOptions, useMe, usePages, useRead } from '../api/index.js';
import { useView } from '../browser/index.js';
import { useDraftedNames } from '../draft/index.js';
import { useScope } from '../scope/index.js';
import { Button, Empty, FilterField, Notice, Page, PagedTable } from '../ui/index.js';
import { count, whole } from '../wording/index.js';
import { promptColumns } from './columns.js';
import { NewPromptDialog } from './new-prompt-dialog.js';

export function PromptsPage(): ReactNode {
  const [view, setView] = useView();
  const { search, folder } = view;
  const scope = useScope();
  const list = usePages('GET /prompts', { search, folder });
  const [first] = list.pages;
  const health = useQueries({
    queries: list.pages.map(({ items }) =>
      readOptions('POST /stats/health', { ...scope, names: items.map(({ name }) => name) }),
    ),
  }).flatMap(({ data }) => data ?? []);
  const drafted = useDraftedNames(useMe().id);

  const steps = folder?.split('/') ?? [];
  const above = steps.map(
    (_, depth) => [steps[depth - 1] ?? 'Prompts', pathTo('/', { folder: steps.slice(0, depth).join('/') })] as const,
  );
  const create = (
    <Button variant="primary" icon={Plus} onClick={() => setView({ new: 1 })}>
      New prompt
    </Button>
  );

  return (
    <Page
      title={steps.at(-1) ?? 'Prompts'}
      trail={above}
      actions={
        <>
          <Button icon={Blocks} onClick={() => setView({ new: 'shared' })}>
            New partial
          </Button>
          {create}
        </>
      }
    >
      <div className="toolbar">
        <FilterField main label="Search prompts" value={search} onChange={(text) => setView({ search: text })} />
        <Folders key={folder} folders={first?.folders ?? []} search={search} />
        <span className="grow" />
        <span className="hint" role="status">
          {first && count(first.total, 'prompt')}
        </span>
      </div>
      <GenericCalls />
      {drafted.length > 0 && (
        <div className="toolbar">
          <span className="muted">Your unsaved drafts</span>
          {drafted.map((name) => (
            <Link key={name} className="chip" to={promptPath(name)}>
              <PencilLine />
              {name}
            </Link>
          ))}
        </div>
      )}
      <PagedTable
        label="Prompts"
        list={list}
        columns={promptColumns(new Map(health.map((it) => [it.name, it])), scope)}
        linkOf={({ name }) => promptPath(name)}
        empty={
          search || folder ? (
            <Empty icon={SearchX} title="No prompt matches">
              Search looks at names. Try fewer words, or another folder.
            </Empty>
          ) : (
            <Empty icon={FileText} title="Write your first prompt" action={create}>
              A prompt tells a model how to do one job. Start one here, or bring in files with <code>cuecard push</code>
              .
            </Empty>
          )
        }
      />
      {view.new && (
        <NewPromptDialog
          folder={folder}
          shared={view.new === 'shared'}
          named={view.named}
          onClose={() => setView({ new: undefined, named: undefined })}
        />
      )}
    </Page>
  );
}

function GenericCalls(): ReactNode {
  const { data } = useRead('GET /stats/generic', useScope());
  if (!data?.runs) return null;
  return (
    <div className="pad">
      <Notice tone="warn" title={`${count(data.runs, 'call')} got the generic prompt in the last 24 hours`}>
        No stored prompt served them.{' '}
        {data.agents.slice(0, 5).map(({ id, runs }) => (
          <Link key={id} className="chip" to={pathTo('/runs', { prompt: 'generic', agent: id })}>
            {id}: {whole(runs)}
          </Link>
        ))}
      </Notice>
    </div>
  );
}

function Folders({ folders, search }: { folders: PromptPage['folders']; search?: string }): ReactNode {
  const [shown, setShown] = useState(5);
  return (
    <>
      {folders.slice(0, shown).map(({ path, count: prompts }) => (
        <Link key={path} className="button quiet" to={pathTo('/', { folder: path, search })}>
          <Folder />
          {path.split('/').at(-1)} <span className="hint">{whole(prompts)}</span>
        </Link>
      ))}
      {folders.length > shown && (
        <Button variant="quiet" onClick={() => setShown(shown + 100)}>
          {count(folders.length - shown, 'more folder')}
        </Button>
      )}
    </>
  );
}
