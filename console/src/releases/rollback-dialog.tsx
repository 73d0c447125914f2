import { type ReactNode, useState } from 'react';
import { hasCode, numberedVersion, type PromptEntry, useRead, useWrite } from '../api/index.js';
import { Changes } from '../diff/index.js';
import { PRODUCTION, servedVersion, useScope } from '../scope/index.js';
import { FormDialog, Loading, Notice, TextField, toast } from '../ui/index.js';
import { timeAgo } from '../wording/index.js';
import { Findings } from './findings.js';

export function RollbackDialog({ entry, onClose }: { entry: PromptEntry; onClose(): void }): ReactNode {
  const { environment: label } = useScope();
  const where = label === PRODUCTION ? '' : ` in ${label}`;
  // Two people who both see a bad version must undo it once, not twice.
  const [asked] = useState({ name: entry.name, label, expectedVersion: servedVersion(entry, label)?.version });
  const [note, setNote] = useState('');
  const rollback = useWrite('POST /prompts/rollback', ({ version }) => {
    const none = where ? 'Production’s version' : 'No version';
    toast(`Rolled back. ${version === null ? none : `Version ${version}`} is live${where}`);
    onClose();
  });
  const { data, error } = useRead('GET /prompts/preview-rollback', asked, { gcTime: 0, enabled: !rollback.isPending });
  const from = numberedVersion(entry, asked.expectedVersion);
  const to = error ? undefined : numberedVersion(entry, data?.version ?? undefined);
  const isFirst = !error && data?.version === null;

  const outlook = (): ReactNode => {
    if (hasCode(error, 'nothing_to_roll_back'))
      return <Notice tone="warn">No version was live before this one. Release the one you want from History.</Notice>;
    if (hasCode(error, 'conflict'))
      return <Notice tone="bad">Someone has just changed what is live. Close this and look again.</Notice>;
    if (error) return <Notice tone="bad">{error.message}</Notice>;
    if (isFirst) {
      return (
        <>
          <Notice tone="warn">
            {where
              ? `This was the first version${where}, which will follow production again.`
              : 'No version was live before this one, so afterwards none will be.'}
          </Notice>
          <Findings safety={data.safety} />
        </>
      );
    }
    if (!to || !data) return <Loading />;
    if (to === from)
      return <Notice tone="warn">No version was live before this one, so this only ends the rollout.</Notice>;
    return (
      <>
        <Notice
          title={`Version ${to.version}, saved ${timeAgo(to.createdAt)}${to.createdBy ? ` by ${to.createdBy}` : ''}`}
        >
          {to.note}
        </Notice>
        <Findings safety={data.safety} />
        {data.endsRollout && (
          <Notice tone="warn">
            This also ends the rollout. If only the version on trial is at fault, stop the rollout instead.
          </Notice>
        )}
        <p className="muted">
          Changes from version {from?.version} to version {to.version}
        </p>
        <Changes from={from} to={to} />
      </>
    );
  };

  return (
    <FormDialog
      danger
      size="wide"
      title={`Roll back ${to && to !== from ? `from version ${from?.version} to version ${to.version}` : `version ${from?.version}`}${where}?`}
      description="Its own callers change over at once, and nothing is deleted. A prompt that includes it as a partial keeps the version that it has."
      action="Roll back"
      write={error && !rollback.isPending ? undefined : rollback}
      disabled={!to && !isFirst}
      onSubmit={() => rollback.mutate({ ...asked, note: note.trim() || undefined })}
      onClose={onClose}
    >
      <TextField label="Note" placeholder="What went wrong? (optional)" value={note} onChange={setNote} />
      {outlook()}
    </FormDialog>
  );
}
