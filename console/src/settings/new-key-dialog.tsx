import { Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type NewKey, type Role, useWrite } from '../api/index.js';
import { Button, Dialog, FormDialog, SelectField, TextField, toast, toastError } from '../ui/index.js';

export const ROLES: Record<Role, { label: string; may: string }> = {
  editor: { label: 'Editor', may: 'Writes and tests prompts, reviews runs, and asks for releases.' },
  admin: { label: 'Admin', may: 'Also releases, rolls back, runs rollouts and manages keys.' },
  app: { label: 'Application', may: 'Reads prompts and records runs. It cannot use the console.' },
};

export function NewKeyDialog({ onClose }: { onClose(): void }): ReactNode {
  const [name, setName] = useState('');
  const [role, setRole] = useState<Role>('editor');
  const [environment, setEnvironment] = useState('');
  const create = useWrite('POST /keys');
  if (create.data) return <SecretDialog made={create.data} onClose={onClose} />;
  return (
    <FormDialog
      title="New key"
      action="Make the key"
      write={create}
      onSubmit={() => create.mutate({ name: name.trim(), role, environment: environment.trim() || undefined })}
      onClose={onClose}
    >
      <TextField
        label="Whose is it?"
        placeholder="A person or an application"
        required
        value={name}
        onChange={setName}
      />
      <SelectField
        label="Role"
        hint={ROLES[role].may}
        value={role}
        options={Object.entries(ROLES).map(([id, { label }]) => [id, label])}
        onChange={(next) => setRole(next as Role)}
      />
      <TextField
        label="Environment"
        hint="A label such as staging. Its calls then never count as production’s."
        placeholder="Any"
        value={environment}
        onChange={setEnvironment}
      />
    </FormDialog>
  );
}

function SecretDialog({ made: { name, secret }, onClose }: { made: NewKey; onClose(): void }): ReactNode {
  const copy = (): unknown => navigator.clipboard.writeText(secret).then(() => toast('Copied'), toastError);
  return (
    <Dialog
      title={`The key for “${name}”`}
      description="Copy it now. It is not stored, and cannot be shown again."
      onClose={onClose}
    >
      <div className="dialog-body">
        <TextField label="Key" readOnly value={secret} onFocus={(event) => event.target.select()} />
      </div>
      <div className="dialog-foot">
        {isSecureContext && (
          <Button icon={Copy} onClick={copy}>
            Copy
          </Button>
        )}
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
