import { Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { type ConnectedProcess, usePages } from '../api/index.js';
import { Badge, type Column, Empty, PagedTable, Section, Time } from '../ui/index.js';
import type { Tone } from '../wording/index.js';

const COLUMNS: Column<ConnectedProcess>[] = [
  {
    title: 'Process',
    kind: 'lead',
    cell: ({ host, pid, kind, key }) => (
      <>
        <div className="break">
          {host} · {pid}
        </div>
        <span className="hint break">
          {kind === 'server' ? 'Cuecard server' : `Application, with the key “${key}”`}
        </span>
      </>
    ),
  },
  { title: 'Prompts', cell: (process) => <Standing {...process} /> },
  { title: 'Started', kind: 'number', minor: true, cell: ({ startedAt }) => <Time at={startedAt} /> },
  { title: 'Last seen', kind: 'number', cell: ({ seenAt }) => <Time at={seenAt} /> },
];

export function ProcessesTab(): ReactNode {
  return (
    <Section
      title="Connected processes"
      hint="After a release or a rollback, check here that each one has the change. Only servers, and applications that connect to one, are listed: a program that opens the database itself is not."
    >
      <PagedTable
        framed
        label="Processes"
        list={usePages('GET /processes', {})}
        columns={COLUMNS}
        empty={
          <Empty icon={Server} title="Nothing has reported yet">
            Servers, and applications that connect to one, appear within a few seconds.
          </Empty>
        }
      />
    </Section>
  );
}

function Standing({ connected, current }: ConnectedProcess): ReactNode {
  const [tone, label]: [Tone, string] = current ? ['good', 'Up to date'] : ['warn', 'Catching up'];
  return (
    <Badge dot tone={connected ? tone : 'bad'}>
      {connected ? label : 'Not answering'}
    </Badge>
  );
}
