import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { hasCode, hasStatus, queryClient, request, type StoredAgent, useRead } from '../api/index.js';
import { Findings, useConsent } from '../releases/index.js';
import { PRODUCTION, useScope } from '../scope/index.js';
import { FormDialog, Loaded, Notice, TextField, toast, toastError } from '../ui/index.js';

interface Change {
  id: string;
  /** The agent as its editor saw it. Absent for a new one. */
  before?: StoredAgent;
  /** Absent to remove it. */
  after?: StoredAgent;
}

interface Props extends Change {
  /** The changes, as the editor shows them. */
  children?: ReactNode;
  onDone(): void;
  onClose(): void;
}

/** Saves or removes an agent, once the safety check's findings have been seen. */
export function ChangeAgentDialog({ id, before, after, children, onDone, onClose }: Props): ReactNode {
  const { environment: label } = useScope();
  const [note, setNote] = useState('');
  const where = label === PRODUCTION ? '' : ` in ${label}`;
  const write = useMutation({
    mutationFn: (force?: true) => change({ id, before, after }, { label, force, note: note.trim() || undefined }),
    onSuccess(undo) {
      const undoing = (): void => void undo?.().then(() => queryClient.invalidateQueries(), toastError);
      toast(`${(after ?? before)?.name} is ${after ? 'saved' : 'removed'}${where}`, undo && undoing);
      onDone();
      onClose();
    },
    onSettled: () => void queryClient.invalidateQueries(),
  });
  const preview = useRead('POST /agents/preview-change', { id, agent: after, label }, { gcTime: 0 });
  const consent = useConsent(preview.data);
  const risksChanged = hasCode(write.error, 'unsafe_promotion');

  return (
    <FormDialog
      size="wide"
      danger={!after}
      title={`${after ? 'Save' : 'Remove'} ${(after ?? before)?.name}${where}?`}
      description={
        after || label === PRODUCTION
          ? `Its callers${where} get this change at once.`
          : `Its callers${where} go back to production’s definition, if there is one.`
      }
      action={after ? 'Save the agent' : 'Remove the agent'}
      write={risksChanged ? undefined : write}
      disabled={!consent.cleared}
      onSubmit={() => write.mutate(consent.force)}
      onClose={onClose}
    >
      <TextField label="Note" placeholder="Why? (optional)" value={note} onChange={setNote} />
      {risksChanged && <Notice tone="bad">Nothing was changed: the safety check has found new risks.</Notice>}
      <Loaded query={{ ...preview, error: preview.error && new Error(preview.error.message) }}>
        {(safety) => <Findings safety={safety}>{consent.choice}</Findings>}
      </Loaded>
      {children}
    </FormDialog>
  );
}

/** Makes the change, and gives what undoes it. As with a rollback, the safety check does not refuse that. */
async function change(
  { id, before, after }: Change,
  options: { label: string; force?: true; note?: string },
): Promise<(() => Promise<unknown>) | undefined> {
  const { label } = options;
  const inherited = label !== PRODUCTION && !(await request('GET /agents', { label, limit: 1 })).own?.includes(id);
  const asked = { ...options, expected: before ?? (false as const) };
  let left: StoredAgent | undefined;
  if (after) left = await request('POST /agents/save', { agent: after, ...asked });
  else {
    if (label !== PRODUCTION) {
      left = await request('GET /agents/get', { id }).catch((error) =>
        hasStatus(error, 404) ? undefined : Promise.reject(error),
      );
    }
    await request('POST /agents/remove', { id, ...asked });
  }

  const undoing = { label, expected: left ?? (false as const), force: true, note: 'Undo' };
  if (!before || inherited) return () => request('POST /agents/remove', { id, ...undoing });
  // A malformed definition cannot be saved again.
  return before.problem ? undefined : () => request('POST /agents/save', { agent: before, ...undoing });
}
