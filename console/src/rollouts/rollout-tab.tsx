import { Ghost, Play, Split } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useOutletContext } from 'react-router';
import { liveVersion, type PromptEntry, useIsAdmin, usePages, useRead } from '../api/index.js';
import { useView } from '../browser/index.js';
import { Button, Empty, Loaded, Section, ShowMore, Table } from '../ui/index.js';
import { Compare } from './compare.js';
import { Report } from './report.js';
import { ROLLOUT_COLUMNS, rolloutPath } from './rollouts-page.js';
import { ShadowDialog } from './shadow-dialog.js';
import { StartDialog } from './start-dialog.js';
import { isPicking } from './verdicts.js';

export function RolloutTab(): ReactNode {
  const entry = useOutletContext<PromptEntry>();
  const isAdmin = useIsAdmin();
  const [view, setView] = useView();
  const [starting, setStarting] = useState(false);
  const list = usePages('GET /rollouts', { name: entry.name });
  const id = view.id ?? list.data?.[0]?.id;
  const report = useRead('GET /rollouts/status', { name: entry.name, id }, { enabled: Boolean(id) });

  const live = liveVersion(entry);
  const candidates = entry.versions.filter((version) => version.active && version !== live);
  const obstacle = [
    !live && 'Release a version first, to compare against.',
    candidates.length === 0 && 'Save a second version to try.',
    !isAdmin && 'An admin can start one.',
  ].find(Boolean);
  const start = !obstacle && !entry.rollout && (
    <div className="row">
      <Button icon={Ghost} onClick={() => setView({ shadow: 'new' })}>
        Start a shadow
      </Button>
      <Button icon={Play} onClick={() => setStarting(true)}>
        Start a rollout
      </Button>
    </div>
  );
  const close = (): void => {
    setStarting(false);
    setView({ id: undefined, shadow: undefined, compare: undefined });
  };

  return (
    <>
      <Loaded query={list}>
        {(rollouts) =>
          rollouts.length === 0 ? (
            <Empty icon={Split} title="Try a version on real traffic" action={start}>
              A shadow answers real calls a second time, and no caller sees it. A rollout gives the new version to a
              share of callers. Either keeps the better one. {obstacle}
            </Empty>
          ) : (
            <div className="pad measure stack loose">
              <Loaded query={report}>
                {(found) =>
                  view.compare && isPicking(found) ? (
                    <Compare report={found} />
                  ) : (
                    <Report report={found} action={start} />
                  )
                }
              </Loaded>
              {rollouts.length > 1 && !(view.compare && entry.rollout) && (
                <Section title="All rollouts of this prompt">
                  <Table framed label="Rollouts" rows={rollouts} columns={ROLLOUT_COLUMNS} linkOf={rolloutPath} />
                  <ShowMore list={list} />
                </Section>
              )}
            </div>
          )
        }
      </Loaded>
      {view.shadow && !obstacle && (
        <ShadowDialog entry={entry} candidates={candidates} asked={Number(view.shadow) || undefined} onClose={close} />
      )}
      {starting && <StartDialog entry={entry} candidates={candidates} onClose={close} />}
    </>
  );
}
