import { History } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { inConsoleWords, type LogEntry, pathTo, promptPath, useIsAdmin, usePages } from '../api/index.js';
import { UndoReleaseDialog } from '../releases/index.js';
import { Badge, Button, Empty, Loaded, ShowMore, Time } from '../ui/index.js';
import type { Tone } from '../wording/index.js';

/** Who changed what and why: for one prompt, or for the whole store. */
export function Timeline({ name }: { name?: string }): ReactNode {
  const list = usePages('GET /log', { name });
  const isAdmin = useIsAdmin();
  const [undoing, setUndoing] = useState<string>();
  // A release is offered once, at its newest entry.
  const offersUndo = ({ release, action }: LogEntry, above?: LogEntry): boolean =>
    isAdmin && release !== undefined && release !== above?.release && action !== 'save' && action !== 'rollback';
  return (
    <Loaded query={list}>
      {(entries) =>
        entries.length === 0 ? (
          <Empty icon={History} title="No changes yet">
            Every save, release and rollback is listed here, with who did it and why.
          </Empty>
        ) : (
          <div>
            <ol className="timeline" aria-label="Changes">
              {entries.map((entry, index) => (
                <Entry key={entry.id} entry={entry} named={!name}>
                  {offersUndo(entry, entries[index - 1]) && (
                    <Button variant="quiet" onClick={() => setUndoing(entry.release)}>
                      Roll back this whole release…
                    </Button>
                  )}
                </Entry>
              ))}
            </ol>
            <ShowMore list={list} />
            {undoing && <UndoReleaseDialog id={undoing} onClose={() => setUndoing(undefined)} />}
          </div>
        )
      }
    </Loaded>
  );
}

function Entry({ entry, named, children }: { entry: LogEntry; named: boolean; children?: ReactNode }): ReactNode {
  const { name, agent, version, actor, at, forced, detail } = entry;
  const [deed, tone] = describe(entry);
  const why = entry.note ?? detail?.reason;
  const subject = name ? promptPath(name, 'history', { to: version }) : pathTo('/agents', { id: agent });
  return (
    <li data-tone={tone}>
      <strong>{actor}</strong> {deed}
      {named && (
        <>
          {' '}
          ·{' '}
          <Link className="link" to={subject}>
            {name ?? agent}
          </Link>
        </>
      )}
      <span className="faint">
        {' '}
        · <Time exact at={at} />
      </span>{' '}
      {forced && <Badge tone="warn">Overrode a check</Badge>}
      {typeof why === 'string' && (
        <p className="muted">{actor === 'cuecard' || entry.note === undefined ? inConsoleWords(why) : why}</p>
      )}
      {children && <div>{children}</div>}
    </li>
  );
}

function describe({ action, version, previous, label = 'production', detail }: LogEntry): [deed: string, tone: Tone] {
  const live = label === 'production';
  switch (action) {
    case 'save':
      return [`saved version ${version}`, 'neutral'];
    case 'promote':
      return live ? [`released version ${version}`, 'good'] : [`labelled version ${version} “${label}”`, 'neutral'];
    case 'rollback':
      return [`rolled ${live ? '' : `“${label}” `}back from version ${previous} to version ${version}`, 'bad'];
    case 'remove-label':
      return [`removed the label “${label}”`, 'neutral'];
    case 'activate':
      return [`restored version ${version}`, 'neutral'];
    case 'deactivate':
      return [`deactivated version ${version}`, 'warn'];
    case 'rollout-start':
      return [(detail?.plan as { shadow?: boolean })?.shadow ? 'started a shadow' : 'started a rollout', 'accent'];
    case 'save-agent':
      return [`saved an agent${live ? '' : ` for “${label}”`}`, 'neutral'];
    case 'remove-agent':
      return [`removed an agent${live ? '' : ` from “${label}”`}`, 'warn'];
    case 'save-scorer':
      return ['saved a judge', 'neutral'];
    case 'remove-scorer':
      return ['stopped a judge', 'warn'];
    case 'request-release':
      return [`asked to release version ${version}`, 'accent'];
    case 'decline-release':
      return [`declined to release version ${version}`, 'warn'];
    default:
      return [ROLLOUT_DEEDS[action] ?? action, 'accent'];
  }
}

const ROLLOUT_DEEDS: Record<string, string> = {
  'rollout-share': 'changed a rollout’s share',
  'rollout-stop': 'stopped a rollout',
  'rollout-drop': 'dropped a harmful version from a rollout',
  'rollout-alarm': 'raised an alarm about a rollout',
  'rollout-decision': 'decided a rollout',
};
