import { History } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useOutletContext } from 'react-router';
import { liveVersion, numberedVersion, type PromptEntry, type PromptVersion, promptPath } from '../api/index.js';
import { useView } from '../browser/index.js';
import { Changes } from '../diff/index.js';
import { Timeline } from '../log/index.js';
import { PRODUCTION } from '../scope/index.js';
import { Badge, Button, Empty, Section, SelectField, Time } from '../ui/index.js';
import { VersionActions } from './version-actions.js';

export function HistoryTab(): ReactNode {
  const entry = useOutletContext<PromptEntry>();
  const [view, setView] = useView();
  const [listed, setListed] = useState(50);
  const newestFirst = entry.versions.toReversed();
  const to = numberedVersion(entry, Number(view.to)) ?? newestFirst[0];
  if (!to)
    return (
      <Empty icon={History} title="No versions yet">
        Save the draft to make the first one.
      </Empty>
    );
  const from = view.from
    ? numberedVersion(entry, Number(view.from))
    : newestFirst.find(({ version }) => version < to.version);
  const others = newestFirst
    .filter((version) => version !== to)
    .map(({ version }) => [String(version), `Compared with v${version}`] as const);

  return (
    <div className="panes list-first">
      <nav className="picks side" aria-label="Versions">
        {newestFirst.slice(0, listed).map((version) => (
          <Link
            key={version.id}
            className="pick row-link"
            replace
            aria-current={version === to}
            to={promptPath(entry.name, 'history', { to: version.version })}
          >
            <span className="row tight">
              <strong>Version {version.version}</strong>
              <Labels entry={entry} version={version} />
            </span>
            <span className="muted clip">{version.note}</span>
            <span className="hint">
              {version.createdBy ?? 'A migration'} · <Time at={version.createdAt} />
            </span>
          </Link>
        ))}
        {newestFirst.length > listed && (
          <Button variant="quiet" onClick={() => setListed(listed + 200)}>
            Show older versions
          </Button>
        )}
      </nav>
      <div className="pad stack loose">
        <Section
          title={`Version ${to.version}`}
          hint={to.note}
          actions={
            <>
              <SelectField
                bare
                label="Compare with"
                value={from?.version ?? 0}
                options={[...others, ['0', 'On its own']]}
                onChange={(next) => setView({ from: next })}
              />
              <VersionActions key={to.id} entry={entry} version={to} />
            </>
          }
        >
          <Changes from={from} to={to} />
        </Section>
        <Section title="Activity">
          <Timeline name={entry.name} />
        </Section>
      </div>
    </div>
  );
}

function Labels({ entry, version }: { entry: PromptEntry; version: PromptVersion }): ReactNode {
  const labels = Object.keys(entry.labels).filter(
    (label) => label !== PRODUCTION && entry.labels[label] === version.version,
  );
  return (
    <>
      {liveVersion(entry) === version && (
        <Badge dot tone="good">
          Live
        </Badge>
      )}
      {entry.rollout?.arms.some((arm) => arm.version === version.version) && (
        <Badge tone="accent">{entry.rollout.shadow ? 'In shadow' : 'On trial'}</Badge>
      )}
      {labels.map((label) => (
        <span key={label} className="chip">
          {label}
        </span>
      ))}
      {!version.active && <Badge>Inactive</Badge>}
    </>
  );
}
