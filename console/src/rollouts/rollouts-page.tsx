import { Split } from 'lucide-react';
import type { ReactNode } from 'react';
import { promptPath, type RolloutStatus, usePages } from '../api/index.js';
import { Badge, type Column, Empty, LinkButton, Page, PagedTable, timeColumn } from '../ui/index.js';
import { percent, whole } from '../wording/index.js';
import { challengersOf, goalName, headlineOf, STATES } from './verdicts.js';

export const ROLLOUT_COLUMNS: Column<RolloutStatus>[] = [
  {
    title: 'Rollout',
    kind: 'fill',
    cell: (it) => (
      <>
        {it.name} {challengersOf(it)} against v{it.control}
        {it.shadow && ', as a shadow'}
        <span className="hint clip">{headlineOf(it)[0]}</span>
      </>
    ),
  },
  {
    title: 'State',
    cell: ({ state }) => (
      <Badge dot tone={STATES[state][1]}>
        {STATES[state][0]}
      </Badge>
    ),
  },
  { title: 'Judged on', minor: true, cell: (it) => goalName(it, it.metric) },
  {
    title: 'Share',
    kind: 'number',
    minor: true,
    cell: ({ share, shadow }) => `${percent(share)}${shadow ? ' mirrored' : ''}`,
  },
  { title: 'Units', kind: 'number', minor: true, cell: ({ units }) => whole(units) },
  timeColumn('Started', ({ startedAt }) => startedAt),
];

export function rolloutPath({ name, id }: RolloutStatus): string {
  return promptPath(name, 'rollout', { id });
}

export function RolloutsPage(): ReactNode {
  return (
    <Page title="Rollouts">
      <PagedTable
        label="Rollouts"
        list={usePages('GET /rollouts', {})}
        columns={ROLLOUT_COLUMNS}
        linkOf={rolloutPath}
        empty={
          <Empty icon={Split} title="No rollouts yet" action={<LinkButton to="/">Choose a prompt</LinkButton>}>
            A rollout tries a new version on a share of real traffic. Start one from a prompt’s Rollout tab.
          </Empty>
        }
      />
    </Page>
  );
}
