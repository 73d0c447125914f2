import { type ReactNode, useState } from 'react';
import { type RolloutStatus, useWrite } from '../api/index.js';
import { FormDialog, TextField, toast } from '../ui/index.js';
import { percent } from '../wording/index.js';
import { ShareField } from './share-field.js';

interface Props {
  rollout: RolloutStatus;
  onClose(): void;
}

export function ShareDialog({ rollout, onClose }: Props): ReactNode {
  const [{ id, name, share, shadow }] = useState(rollout);
  const [typed, setTyped] = useState(String(Math.round(share * 1000) / 10));
  const write = useWrite('POST /rollouts/share', (report) => {
    toast(`${percent(report.share)} of traffic is now ${shadow ? 'mirrored' : 'on trial'}`);
    onClose();
  });
  return (
    <FormDialog
      title="Change the share"
      description={`A larger share reaches a verdict sooner, and ${shadow ? 'makes more model calls' : 'puts more callers on the new version'}.`}
      action="Change the share"
      write={write}
      onSubmit={() => write.mutate({ name, id, share: Number(typed) / 100 })}
      onClose={onClose}
    >
      <ShareField value={typed} onChange={setTyped} shadow={shadow !== null} />
    </FormDialog>
  );
}

export function StopDialog({ rollout, onClose }: Props): ReactNode {
  // The page may move on to a newer rollout while this is open.
  const [{ id, name, control, shadow }] = useState(rollout);
  const [note, setNote] = useState('');
  const write = useWrite('POST /rollouts/stop', () => {
    toast(`Stopped. Everyone gets version ${control}`);
    onClose();
  });
  return (
    <FormDialog
      danger
      title="Stop this rollout?"
      description={`Every caller ${shadow ? `stays on version ${control}` : `returns to version ${control} at once`}. The measurements are kept.`}
      action="Stop the rollout"
      write={write}
      onSubmit={() => write.mutate({ name, id, note: note.trim() || undefined })}
      onClose={onClose}
    >
      <TextField label="Note" placeholder="Why? (optional)" value={note} onChange={setNote} />
    </FormDialog>
  );
}
