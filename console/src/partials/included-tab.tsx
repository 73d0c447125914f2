import { Blocks, RefreshCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useOutletContext } from 'react-router';
import { type Includer, type PromptEntry, promptPath, useIsAdmin, useRead } from '../api/index.js';
import { PRODUCTION, useScope } from '../scope/index.js';
import { Badge, Button, type Column, Empty, Loaded, Section, Table } from '../ui/index.js';
import { count, includeTag } from '../wording/index.js';
import { UpdateDialog } from './update-dialog.js';

const COLUMNS: Column<Includer>[] = [
  {
    title: 'Prompt',
    kind: 'lead',
    cell: ({ name, newer, held }) => (
      <>
        {name}
        <span className="hint"> {held ?? (newer && `v${newer} is saved, and not live`)}</span>
      </>
    ),
  },
  { title: 'Live version', minor: true, cell: ({ version }) => `v${version}` },
  { title: 'Includes', cell: ({ pinned }) => `v${pinned}` },
  {
    title: 'State',
    cell: ({ behind }) => (
      <Badge dot tone={behind ? 'warn' : 'good'}>
        {behind ? 'Behind' : 'Up to date'}
      </Badge>
    ),
  },
];

/** The prompts that include a partial. */
export function IncludedTab(): ReactNode {
  const entry = useOutletContext<PromptEntry>();
  const { environment: label } = useScope();
  const mayUpdate = useIsAdmin() || label !== PRODUCTION;
  const query = useRead('GET /prompts/includers', { name: entry.name, label });
  // An open dialog stays on what it was shown.
  const [updating, setUpdating] = useState<{ version: number; prompts: Includer[] }>();
  const how = (
    <>
      write <code>{includeTag(entry.name)}</code> in a prompt’s template, where this text should go.
    </>
  );

  return (
    <Loaded query={query}>
      {({ version, prompts }) => {
        if (prompts.length === 0) {
          return (
            <Empty icon={Blocks} title="No live prompt includes this yet">
              {version === null ? 'Release it first. Then' : 'To include it,'} {how}
            </Empty>
          );
        }
        const behind = prompts.filter((prompt) => prompt.behind);
        const due = behind.filter(({ held }) => !held);
        const headline =
          behind.length > 0
            ? `${behind.length} of ${count(prompts.length, 'prompt')} ${behind.length === 1 ? 'is' : 'are'} behind`
            : `Every prompt has version ${version}`;
        return (
          <div className="pad measure stack loose">
            <div
              className="verdict row"
              role="status"
              data-tone={behind.length > 0 || version === null ? 'warn' : 'good'}
            >
              <div>
                <h2>{version === null ? 'This text is not live' : headline}</h2>
                <p>
                  A prompt keeps the text that it was saved with, until it is updated.{' '}
                  {due.length > 0 && !mayUpdate && 'An admin can update them all here, as one release.'}
                </p>
              </div>
              {mayUpdate && version !== null && due.length > 0 && (
                <Button variant="primary" icon={RefreshCw} onClick={() => setUpdating({ version, prompts: due })}>
                  Update {count(due.length, 'prompt')}…
                </Button>
              )}
            </div>
            <Section title="Prompts that include it" hint={<>To add one, {how}</>}>
              <Table
                framed
                label="Prompts that include it"
                rows={prompts}
                columns={COLUMNS}
                linkOf={({ name }) => promptPath(name)}
              />
            </Section>
            {updating && (
              <UpdateDialog entry={entry} label={label} {...updating} onClose={() => setUpdating(undefined)} />
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
