// A release is all that one push, or one update of a partial, made live.
import { type ReactNode, useState } from 'react';
import { hasCode, queryClient, request, useRead, useWrite } from '../api/index.js';
import { FormDialog, Loaded, Notice, TextField, toast, toastError } from '../ui/index.js';

const CHANGED_SINCE =
  'Some of it has been changed again since, so nothing was rolled back. Roll each prompt back from its own page.';
const MOST_LISTED = 1000;

export function undoRelease(id: string): void {
  request('POST /releases/rollback', { id })
    .then(announce, (error) => toastError(hasCode(error, 'conflict') ? new Error(CHANGED_SINCE) : error))
    .finally(() => queryClient.invalidateQueries());
}

function announce({ release }: { release: string | null }): void {
  toast(release ? 'The release is rolled back' : 'It had been rolled back already');
}

export function UndoReleaseDialog({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const [note, setNote] = useState('');
  const log = useRead('GET /log', { release: id, limit: MOST_LISTED });
  const rollback = useWrite('POST /releases/rollback', (result) => {
    announce(result);
    onClose();
  });
  const overtaken = hasCode(rollback.error, 'conflict');
  return (
    <FormDialog
      danger
      title="Roll back this whole release?"
      description="All of it goes back at once, and no version is deleted."
      action="Roll it all back"
      write={overtaken ? undefined : rollback}
      disabled={!log.data || overtaken}
      onSubmit={() => rollback.mutate({ id, note: note.trim() || undefined })}
      onClose={onClose}
    >
      <TextField label="Note" placeholder="What went wrong? (optional)" value={note} onChange={setNote} />
      {overtaken && <Notice tone="bad">{CHANGED_SINCE}</Notice>}
      <Loaded query={log}>
        {({ items, next }) => (
          <ul className="bullets">
            {items
              .filter(({ action }) => action !== 'save')
              .map(({ id, name, agent, label, previous }) => (
                <li key={id}>
                  <strong>{name ?? agent}</strong>{' '}
                  {name && label ? (previous ? `goes back to v${previous}` : 'has no version') : 'is as it was before'}
                  {label && ` in ${label}`}
                </li>
              ))}
            {next && <li className="muted">and more</li>}
          </ul>
        )}
      </Loaded>
    </FormDialog>
  );
}
