import { Archive, ArchiveRestore, Ellipsis, PencilLine, Play, Tag, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import {
  hasCode,
  liveVersion,
  type PromptEntry,
  type PromptVersion,
  promptPath,
  useIsAdmin,
  useWrite,
} from '../api/index.js';
import { useDraft } from '../draft/index.js';
import { PromoteDialog, ReleaseVersionButton } from '../releases/index.js';
import { PRODUCTION } from '../scope/index.js';
import { FormDialog, IconButton, Menu, Notice, toast, toastError } from '../ui/index.js';

/** A change that the safety check refused, and how to make it anyway. */
interface Refusal {
  message: string;
  force(): void;
}

export function VersionActions({ entry, version }: { entry: PromptEntry; version: PromptVersion }): ReactNode {
  const navigate = useNavigate();
  const isAdmin = useIsAdmin();
  const draft = useDraft(entry);
  const [labelling, setLabelling] = useState(false);
  const [refusal, setRefusal] = useState<Refusal>();
  const { name, version: number, active } = version;
  const target = { name, version: number };
  const restore = useWrite('POST /prompts/activate', () => toast(`Version ${number} can be used again`));
  const retire = useWrite('POST /prompts/deactivate', () =>
    toast(`Version ${number} is inactive`, () => attempt(restore.mutate, target)),
  );
  const relabel = useWrite('POST /prompts/promote');
  const unlabel = useWrite('POST /prompts/remove-label', ({ label }) =>
    toast(`Removed the label “${label}”`, () =>
      relabel.mutateAsync({ ...target, label, expectedVersion: 0 }).catch(toastError),
    ),
  );
  const isLive = liveVersion(entry) === version;
  const labels = Object.keys(entry.labels).filter((label) => label !== PRODUCTION && entry.labels[label] === number);

  function attempt<Input>(
    mutate: (input: Input, options: { onError(error: Error): void }) => void,
    input: Input,
  ): void {
    const force = (): void => mutate({ ...input, force: true }, { onError: toastError });
    mutate(input, {
      onError: (error) =>
        isAdmin && hasCode(error, 'unsafe_promotion')
          ? setRefusal({ message: error.message, force })
          : toastError(error),
    });
  }

  const edit = (): void => {
    draft.restart(version);
    navigate(promptPath(name));
  };

  return (
    <>
      <ReleaseVersionButton entry={entry} version={version} hidden={isLive || !active} />
      <Menu
        trigger={<IconButton label={`More for version ${number}`} icon={Ellipsis} />}
        items={[
          { label: 'Start a draft from it', icon: PencilLine, run: edit },
          active && {
            label: 'Try it in the playground',
            icon: Play,
            run: () => navigate(promptPath(name, 'playground', { with: number })),
          },
          active && { label: 'Give it a label…', icon: Tag, run: () => setLabelling(true) },
          ...labels.map((label) => ({
            label: `Remove “${label}”`,
            icon: X,
            run: () => attempt(unlabel.mutate, { name, label, expectedVersion: number }),
          })),
          isAdmin &&
            active &&
            !isLive && { label: 'Deactivate it', icon: Archive, run: () => attempt(retire.mutate, target) },
          isAdmin &&
            !active && { label: 'Restore it', icon: ArchiveRestore, run: () => attempt(restore.mutate, target) },
        ]}
      />
      {labelling && <PromoteDialog labelling entry={entry} version={version} onClose={() => setLabelling(false)} />}
      {refusal && (
        <FormDialog
          danger
          title="This could break callers"
          action="Go ahead anyway"
          onClose={() => setRefusal(undefined)}
          onSubmit={() => {
            refusal.force();
            setRefusal(undefined);
          }}
        >
          <Notice tone="bad">{refusal.message}</Notice>
        </FormDialog>
      )}
    </>
  );
}
