import { Rocket } from 'lucide-react';
import type { ReactNode } from 'react';
import { pathTo, promptPath, type ReleaseRequest, usePages } from '../api/index.js';
import { useView } from '../browser/index.js';
import { Badge, type Column, Empty, Page, PagedTable, Segments, timeColumn } from '../ui/index.js';
import { RequestDialog } from './request-dialog.js';

const STATES = {
  open: (
    <Badge dot tone="accent">
      Waiting
    </Badge>
  ),
  approved: (
    <Badge dot tone="good">
      Approved
    </Badge>
  ),
  declined: <Badge dot>Declined</Badge>,
};

const COLUMNS: Column<ReleaseRequest>[] = [
  {
    title: 'Version',
    kind: 'fill',
    cell: ({ name, version, note }) => (
      <>
        {name} v{version}
        <span className="hint clip">{note}</span>
      </>
    ),
  },
  { title: 'State', cell: ({ state }) => STATES[state] },
  { title: 'Asked by', minor: true, cell: ({ requestedBy }) => requestedBy },
  { title: 'Decided by', minor: true, cell: ({ decidedBy = '–' }) => decidedBy },
  timeColumn('Asked', ({ requestedAt }) => requestedAt),
];

export function ReleasesPage(): ReactNode {
  const [{ show = '', request: chosen }, setView] = useView();
  const list = usePages('GET /release-requests', { state: show === 'all' ? undefined : 'open' });
  const request = list.data?.find(({ id, state }) => id === chosen && state === 'open');
  return (
    <Page title="Releases">
      <div className="toolbar">
        <Segments
          label="Show"
          value={show}
          options={[
            ['', 'Waiting'],
            ['all', 'All requests'],
          ]}
          onChange={(next) => setView({ show: next })}
        />
      </div>
      <PagedTable
        label="Release requests"
        list={list}
        columns={COLUMNS}
        linkOf={({ id, name, version, state }) =>
          state === 'open' ? pathTo('/releases', { show, request: id }) : promptPath(name, 'history', { to: version })
        }
        empty={
          <Empty icon={Rocket} title="No request is waiting">
            When an editor asks to release a version, it appears here for an admin to approve.
          </Empty>
        }
      />
      {request && <RequestDialog request={request} onClose={() => setView({ request: undefined })} />}
    </Page>
  );
}
