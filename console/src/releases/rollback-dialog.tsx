import { type ReactNode, useState } from 'react';
import { liveVersion, type PromptEntry, useWrite } from '../api/index.js';
import { FormDialog, Notice, TextField, toast } from '../ui/index.js';

export function RollbackDialog({ entry, onClose }: { entry: PromptEntry; onClose(): void }): ReactNode {
  // Two people who both see a bad version must undo it once, not twice.
  const [expectedVersion] = useState(liveVersion(entry)?.version);
  const [note, setNote] = useState('');
  const rollback = useWrite('POST /prompts/rollback', ({ version }) => {
    toast(`Rolled back. Version ${version} is live`);
    onClose();
  });
  return (
    <FormDialog
      danger
      title={`Roll back version ${expectedVersion}?`}
      description="Every call returns at once to the version that was live before it. Nothing is deleted."
      action="Roll back"
      write={rollback}
      onSubmit={() => rollback.mutate({ name: entry.name, expectedVersion, note: note.trim() || undefined })}
      onClose={onClose}
    >
      {entry.rollout && (
        <Notice tone="warn">
          This also ends the rollout. If only the version on trial is at fault, stop the rollout instead.
        </Notice>
      )}
      <TextField label="Note" placeholder="What went wrong? (optional)" value={note} onChange={setNote} />
    </FormDialog>
  );
}
