import { Play, Split } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useOutletContext } from 'react-router';
import { liveVersion, type PromptEntry, useIsAdmin, usePages, useRead } from '../api/index.js';
import { useView } from '../browser/index.js';
import { Button, Empty, Loaded, Section, ShowMore, Table } from '../ui/index.js';
import { Report } from './report.js';
import { ROLLOUT_COLUMNS, rolloutPath } from './rollouts-page.js';
import { StartDialog } from './start-dialog.js';

export function RolloutTab(): ReactNode {
  const entry = useOutletContext<PromptEntry>();
  const isAdmin = useIsAdmin();
  const [view, setView] = useView();
  const [starting, setStarting] = useState(false);
  const list = usePages('GET /rollouts', { name: entry.name });
  const id = view.id ?? list.data?.[0]?.id;
  const report = useRead(
    'GET /rollouts/status',
    { name: entry.name, id },
    { enabled: Boolean(id), refetchInterval: entry.rollout ? 5000 : false },
  );

  const live = liveVersion(entry);
  const candidates = entry.versions.filter((version) => version.active && version !== live);
  const obstacle = [
    !live && 'Release a version first, to compare against.',
    candidates.length === 0 && 'Save a second version to try.',
    !isAdmin && 'An admin can start one.',
  ].find(Boolean);
  const start = !obstacle && !entry.rollout && (
    <Button icon={Play} onClick={() => setStarting(true)}>
      Start a rollout
    </Button>
  );
  const close = (): void => {
    setStarting(false);
    setView({ id: undefined });
  };

  return (
    <>
      <Loaded query={list}>
        {(rollouts) =>
          rollouts.length === 0 ? (
            <Empty icon={Split} title="Try a version on real traffic" action={start}>
              A rollout gives a new version to a share of callers, measures both, and keeps the better one. {obstacle}
            </Empty>
          ) : (
            <div className="pad measure stack loose">
              <Loaded query={report}>{(found) => <Report report={found} action={start} />}</Loaded>
              {rollouts.length > 1 && (
                <Section title="All rollouts of this prompt">
                  <Table framed label="Rollouts" rows={rollouts} columns={ROLLOUT_COLUMNS} linkOf={rolloutPath} />
                  <ShowMore list={list} />
                </Section>
              )}
            </div>
          )
        }
      </Loaded>
      {starting && <StartDialog entry={entry} candidates={candidates} onClose={close} />}
    </>
  );
}
