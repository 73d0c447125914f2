import { Undo2 } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { Navigate, Outlet, useNavigate } from 'react-router';
import { hasStatus, type PromptEntry, pathTo, promptPath, useIsAdmin, useMe, useRead } from '../api/index.js';
import { useHotkeys, useShelved, useView } from '../browser/index.js';
import { draftKey, drafts, useDraft } from '../draft/index.js';
import { ReleaseButton, RollbackDialog } from '../releases/index.js';
import { LiveBadge, PRODUCTION, servedVersion, useScope } from '../scope/index.js';
import { Badge, Button, Loaded, Page } from '../ui/index.js';
import { isPartial } from '../wording/index.js';
import { Banners } from './banners.js';
import { SaveDialog } from './save-dialog.js';

export function PromptPage(): ReactNode {
  const [{ name = '' }] = useView();
  const query = useRead('GET /prompts/get', { name }, { enabled: name !== '' });
  const isNew = useShelved(drafts, draftKey(useMe().id, name))?.seen === 0;
  const unborn = useMemo(() => ({ name, versions: [], labels: {} }), [name]);
  // Reading again clears the 404 for a moment; the count of errors stays.
  const entry =
    query.data ??
    (isNew && (query.error ? hasStatus(query.error, 404) : query.errorUpdateCount > 0) ? unborn : undefined);
  if (!name) return <Navigate to="/" replace />;
  if (entry) return <Workspace key={name} entry={entry} />;
  return (
    <Page title={name} trail={[['Prompts', '/']]}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

function Workspace({ entry }: { entry: PromptEntry }): ReactNode {
  const { name, versions, rollout } = entry;
  const draft = useDraft(entry);
  const isAdmin = useIsAdmin();
  const [dialog, setDialog] = useState<'save' | 'rollback'>();
  const close = (): void => setDialog(undefined);
  useHotkeys({ 'mod+s': () => draft.unsaved && setDialog('save') });

  const { environment } = useScope();
  const live = servedVersion(entry, environment);
  const mayRollBack = environment === PRODUCTION ? isAdmin && live : Object.hasOwn(entry.labels, environment);
  const newest = versions.at(-1);
  const navigate = useNavigate();
  const discard = (): void => {
    draft.restart();
    if (!newest) navigate('/', { replace: true });
  };
  const steps = name.split('/');
  const folders = steps
    .slice(0, -1)
    .map((step, depth) => [step, pathTo('/', { folder: steps.slice(0, depth + 1).join('/') })] as const);
  const stored = [
    ...(isPartial(name) ? ([['Included by', promptPath(name, 'included')]] as const) : []),
    ['History', promptPath(name, 'history')],
    ['Evals', promptPath(name, 'evals')],
    ['Improve', promptPath(name, 'improve')],
    ['Rollout', promptPath(name, 'rollout')],
    ['Judges', promptPath(name, 'judges')],
    ['Metrics', promptPath(name, 'metrics')],
    ['Runs', pathTo('/runs', { prompt: name })],
  ] as const;

  return (
    <Page
      title={steps.at(-1) || name}
      trail={[['Prompts', '/'], ...folders]}
      tabs={[['Edit', promptPath(name)], ['Playground', promptPath(name, 'playground')], ...(newest ? stored : [])]}
      status={
        <>
          <LiveBadge entry={entry} />
          {rollout && <Badge tone="accent">{rollout.shadow ? 'Shadow' : 'Rollout'} running</Badge>}
          {draft.unsaved && <Badge tone="warn">Unsaved draft</Badge>}
        </>
      }
      actions={
        <>
          {mayRollBack && versions.length > 1 && (
            <Button icon={Undo2} onClick={() => setDialog('rollback')}>
              Roll back
            </Button>
          )}
          {newest?.active && <ReleaseButton entry={entry} version={newest} hidden={draft.unsaved || newest === live} />}
          {draft.unsaved && (
            <Button variant="quiet" onClick={discard}>
              Discard
            </Button>
          )}
          <Button
            variant={draft.unsaved ? 'primary' : 'plain'}
            disabled={!draft.unsaved}
            onClick={() => setDialog('save')}
          >
            Save…
          </Button>
        </>
      }
    >
      <Banners entry={entry} draft={draft} />
      <Outlet context={entry} />
      {dialog === 'save' && <SaveDialog entry={entry} draft={draft} onClose={close} />}
      {dialog === 'rollback' && <RollbackDialog entry={entry} onClose={close} />}
    </Page>
  );
}
