import { Activity, RefreshCw, SearchX, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { type RunFilter, type StoredRun, usePages } from '../api/index.js';
import { useView } from '../browser/index.js';
import { PRODUCTION, useScope } from '../scope/index.js';
import {
  Badge,
  Button,
  type Column,
  Empty,
  FilterField,
  LinkButton,
  type Options,
  OutcomeBadge,
  Page,
  PagedTable,
  SelectField,
  timeColumn,
} from '../ui/index.js';
import { decimal, duration, OUTCOMES, PERIODS, sentence, startOf, whole } from '../wording/index.js';
import { gistOf, promptOf } from './summary.js';

const CHOICES: Record<string, Options> = {
  outcome: [['', 'Any outcome'], ...Object.entries(OUTCOMES).map(([id, { label }]) => [id, label] as const)],
  review: [
    ['', 'Any review'],
    ['pending', 'To review'],
    ['approved', 'Approved'],
    ['corrected', 'Corrected'],
  ],
  source: [
    ['', 'Live traffic'],
    ['playground', 'Playground'],
    ['eval', 'Evals'],
    ['judge', 'Judges'],
    ['shadow', 'Shadows'],
    ['all', 'Any source'],
  ],
  period: [['', 'Any time'], ...PERIODS],
};

const COLUMNS: Column<StoredRun>[] = [
  {
    title: 'Input',
    kind: 'fill',
    cell: (run) => (
      <>
        {gistOf(run)}
        <span className="hint clip">
          {promptOf(run)}
          {run.agentId && ` · ${run.agentId}`}
          {run.tenant && ` · ${run.tenant}`}
        </span>
      </>
    ),
  },
  {
    title: 'Outcome',
    cell: ({ outcome }) => <OutcomeBadge outcome={outcome} />,
  },
  {
    title: 'Feedback',
    minor: true,
    cell: ({ feedback, review, source, environment }) => (
      <span className="row tight">
        {Object.entries(feedback)
          .slice(0, 2)
          .map(([metric, value]) => (
            <Badge key={metric} tone={value < 0.5 ? 'bad' : 'neutral'}>
              {metric} {decimal(value)}
            </Badge>
          ))}
        {review &&
          (review.state === 'pending' ? <Badge tone="warn">To review</Badge> : <Badge>{sentence(review.state)}</Badge>)}
        {source !== 'live' && <Badge>{sentence(source)}</Badge>}
        {environment !== PRODUCTION && <Badge>{environment}</Badge>}
      </span>
    ),
  },
  { title: 'Tokens', kind: 'number', minor: true, cell: ({ usage }) => whole(usage.totalTokens) },
  { title: 'Took', kind: 'number', minor: true, cell: ({ latencyMs }) => duration(latencyMs) },
  timeColumn('When', ({ createdAt }) => createdAt),
];

/** Reads `feature=export`. */
function tagIn(text: string | undefined): RunFilter['tags'] {
  if (!text) return undefined;
  const [name = '', ...value] = text.split('=');
  return { [name.trim()]: value.join('=').trim() };
}

export function RunsPage(): ReactNode {
  const [view, setView] = useView();
  const { prompt, agent, unit, session, rollout, outcome, review, source = 'live', period = '' } = view;
  const version = Number(view.version?.replace(/^v/i, '')) || undefined;
  const filter = {
    prompt,
    version,
    agent,
    search: view.search,
    tags: tagIn(view.tag),
    unit,
    session,
    rollout,
    outcome,
    review,
    since: startOf(period),
  };
  const list = usePages('GET /runs', {
    ...filter,
    ...useScope(),
    source: source === 'all' ? undefined : source,
  } as RunFilter);
  const text = (key: string, label: string): ReactNode => (
    <FilterField
      label={label}
      main={key === 'prompt'}
      prompts={key === 'prompt'}
      value={view[key]}
      onChange={(value) => setView({ [key]: value })}
    />
  );

  return (
    <Page
      title="Runs"
      actions={
        <Button icon={RefreshCw} onClick={() => list.refetch()}>
          Refresh
        </Button>
      }
    >
      <div className="toolbar compact">
        {text('prompt', 'Prompt')}
        {(prompt || view.version) && text('version', 'Version')}
        {text('search', 'Text in or out')}
        {text('agent', 'Agent id')}
        {text('unit', 'Unit')}
        {text('tag', 'Tag: name=value')}
        {Object.entries(CHOICES).map(([key, options]) => (
          <SelectField
            key={key}
            bare
            label={sentence(key)}
            options={options}
            value={view[key] ?? ''}
            onChange={(value) => setView({ [key]: value })}
          />
        ))}
        {['session', 'rollout']
          .filter((key) => view[key])
          .map((key) => (
            <Button key={key} icon={X} onClick={() => setView({ [key]: undefined })}>
              One {key} only
            </Button>
          ))}
      </div>
      <PagedTable
        label="Runs"
        list={list}
        columns={COLUMNS}
        linkOf={({ id }) => `/runs/${id}`}
        empty={
          Object.values(filter).some(Boolean) ? (
            <Empty
              icon={SearchX}
              title="No run matches"
              action={<LinkButton to="/runs?source=all">Clear the filters</LinkButton>}
            >
              Names and ids must match in full.
            </Empty>
          ) : (
            <Empty
              icon={Activity}
              title="No runs yet"
              action={source !== 'all' && <LinkButton to="/runs?source=all">Show runs from any source</LinkButton>}
            >
              Every call that an application makes to a prompt is recorded here.
            </Empty>
          )
        }
      />
    </Page>
  );
}
