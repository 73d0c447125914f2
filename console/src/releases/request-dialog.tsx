import { type ReactNode, useState } from 'react';
import { type ReleaseRequest, useIsAdmin, useRead, useWrite } from '../api/index.js';
import { Button, Dialog, FormDialog, Loaded, Notice, TextField, toast } from '../ui/index.js';
import { timeAgo } from '../wording/index.js';
import { SafetyCheck, useSafetyCheck } from './safety-check.js';

/** An open request. Everyone may read it, and an admin decides. */
export function RequestDialog({ request, onClose }: { request: ReleaseRequest; onClose(): void }): ReactNode {
  const { id, name, version, requestedBy, requestedAt } = request;
  const isAdmin = useIsAdmin();
  const [typed, setTyped] = useState('');
  const note = typed.trim() || undefined;
  const entry = useRead('GET /prompts/get', { name });
  const check = useSafetyCheck({ name, version });
  const decided = ({ state }: ReleaseRequest): void => {
    toast(state === 'approved' ? `Version ${version} is live` : 'Request declined');
    onClose();
  };
  const approve = useWrite('POST /release-requests/approve', decided);
  const decline = useWrite('POST /release-requests/decline', decided);

  const dialog = {
    size: 'wide',
    title: `Release version ${version} of ${name}?`,
    description: `${requestedBy} asked ${timeAgo(requestedAt)}${request.note ? `: “${request.note}”` : '.'}`,
    onClose,
  } as const;
  const evidence = (
    <Loaded query={entry}>{(found) => <SafetyCheck entry={found} check={check} refused={approve.isError} />}</Loaded>
  );

  if (!isAdmin) {
    return (
      <Dialog {...dialog}>
        <div className="dialog-body stack" tabIndex={0}>
          <Notice>This is waiting for an admin.</Notice>
          {evidence}
        </div>
      </Dialog>
    );
  }
  return (
    <FormDialog
      {...dialog}
      action="Approve and release"
      write={decline.submittedAt > approve.submittedAt ? decline : approve}
      disabled={!check.cleared}
      alternative={
        <Button busy={decline.isPending} onClick={() => decline.mutate({ id, note })}>
          Decline
        </Button>
      }
      onSubmit={() => approve.mutate({ id, note, ...check.terms })}
    >
      <TextField label="Note" placeholder={`A word for ${requestedBy} (optional)`} value={typed} onChange={setTyped} />
      {evidence}
    </FormDialog>
  );
}
