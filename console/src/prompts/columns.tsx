import type { ReactNode } from 'react';
import type { PromptHealth, PromptSummary } from '../api/index.js';
import { PRODUCTION, type Scope } from '../scope/index.js';
import { Badge, BindingChips, type Column, timeColumn } from '../ui/index.js';
import { isPartial, percent, type Tone, whole } from '../wording/index.js';

export function promptColumns(health: ReadonlyMap<string, PromptHealth>, scope: Scope): Column<PromptSummary>[] {
  return [
    {
      title: 'Name',
      kind: 'fill',
      cell: ({ name, description }) => (
        <>
          {name}
          <span className="hint clip">{description}</span>
        </>
      ),
    },
    { title: 'Live version', cell: (prompt) => <Standing prompt={prompt} {...scope} /> },
    {
      title: 'Binding',
      minor: true,
      cell: ({ name, bind }) =>
        bind ? (
          <BindingChips bind={bind} />
        ) : (
          <span className="faint">{isPartial(name) ? 'Other prompts' : 'Calls by name'}</span>
        ),
    },
    { title: 'Runs, 24 h', minor: true, cell: ({ name }) => <Traffic health={health.get(name)} /> },
    { title: 'Valid', kind: 'number', cell: ({ name }) => <Validity rate={health.get(name)?.valid ?? null} /> },
    { ...timeColumn('Edited', ({ updatedAt }) => updatedAt), minor: true },
  ];
}

function Standing({ prompt, environment, tenant }: Scope & { prompt: PromptSummary }): ReactNode {
  const { labels, latest, rollout, retired, problem, bind } = prompt;
  const isOwn = environment !== PRODUCTION && Object.hasOwn(labels, environment);
  const live = (isOwn ? labels[environment] : prompt.live) ?? null;
  if (tenant && bind?.tenant && bind.tenant.toLowerCase() !== tenant.toLowerCase())
    return <Badge>Another tenant’s</Badge>;
  return (
    <span className="row tight">
      {live === null ? (
        <Badge>{retired ? 'Retired' : 'Not live'}</Badge>
      ) : (
        <Badge dot tone="good">
          v{live}
        </Badge>
      )}
      {isOwn && <Badge tone="accent">{environment}</Badge>}
      {problem && <Badge tone="bad">Broken</Badge>}
      {rollout && environment === PRODUCTION ? (
        <Badge tone="accent">Rollout</Badge>
      ) : (
        live !== null && latest > live && <span className="hint">newest v{latest}</span>
      )}
    </span>
  );
}

function Traffic({ health }: { health?: PromptHealth }): ReactNode {
  const traffic = health?.traffic ?? [];
  const peak = Math.max(1, ...traffic);
  return (
    <span className="row">
      <svg className="sparkline" width={72} height={18} aria-hidden="true">
        {traffic.map((runs, hour) => {
          const height = 1 + (17 * runs) / peak;
          return (
            <rect
              key={hour}
              className={runs ? undefined : 'idle'}
              x={hour * 3}
              y={18 - height}
              width={2}
              height={height}
            />
          );
        })}
      </svg>
      <span className="muted">{whole(health?.runs)}</span>
    </span>
  );
}

function Validity({ rate }: { rate: number | null }): ReactNode {
  return (
    <span className="toned" data-tone={toneOf(rate)}>
      {percent(rate)}
    </span>
  );
}

function toneOf(rate: number | null): Tone {
  if (rate === null || rate >= 0.95) return 'neutral';
  return rate >= 0.8 ? 'warn' : 'bad';
}
