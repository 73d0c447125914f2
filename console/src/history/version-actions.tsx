import { Archive, ArchiveRestore, Ellipsis, PencilLine, Play, Tag, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { liveVersion, type PromptEntry, type PromptVersion, promptPath, useIsAdmin, useWrite } from '../api/index.js';
import { useDraft } from '../draft/index.js';
import { PromoteDialog, ReleaseButton } from '../releases/index.js';
import { IconButton, Menu, toast, toastError } from '../ui/index.js';

export function VersionActions({ entry, version }: { entry: PromptEntry; version: PromptVersion }): ReactNode {
  const navigate = useNavigate();
  const isAdmin = useIsAdmin();
  const draft = useDraft(entry);
  const [labelling, setLabelling] = useState(false);
  const { name, version: number, active } = version;
  const target = { name, version: number };
  const told = { onError: toastError };
  const restore = useWrite('POST /prompts/activate', () => toast(`Version ${number} can be used again`));
  const retire = useWrite('POST /prompts/deactivate', () =>
    toast(`Version ${number} is retired`, () => restore.mutate(target, told)),
  );
  const unlabel = useWrite('POST /prompts/remove-label', ({ label }) => toast(`Removed the label “${label}”`));
  const isLive = liveVersion(entry) === version;
  const labels = Object.keys(entry.labels).filter((label) => label !== 'production' && entry.labels[label] === number);

  const edit = (): void => {
    draft.restart(version);
    navigate(promptPath(name));
  };

  return (
    <>
      <ReleaseButton entry={entry} version={version} hidden={isLive || !active} />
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
            run: () => unlabel.mutate({ name, label, expectedVersion: number }, told),
          })),
          isAdmin && active && !isLive && { label: 'Retire it', icon: Archive, run: () => retire.mutate(target, told) },
          isAdmin && !active && { label: 'Restore it', icon: ArchiveRestore, run: () => restore.mutate(target, told) },
        ]}
      />
      {labelling && <PromoteDialog labelling entry={entry} version={version} onClose={() => setLabelling(false)} />}
    </>
  );
}
