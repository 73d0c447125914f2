import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { hasStatus, promptPath, request, useMe } from '../api/index.js';
import { draftKey, drafts, formOf } from '../draft/index.js';
import { FormDialog, TextField } from '../ui/index.js';

/** Starts a draft. Nothing is stored until it is saved. */
export function NewPromptDialog({ folder, onClose }: { folder?: string; onClose(): void }): ReactNode {
  const navigate = useNavigate();
  const me = useMe();
  const [typed, setTyped] = useState(folder ? `${folder}/` : '');
  const name = typed.trim();
  const start = useMutation({
    async mutationFn() {
      const taken = await request('GET /prompts/get', { name }).catch((error) =>
        hasStatus(error, 404) ? undefined : Promise.reject(error),
      );
      if (taken) throw new Error(`There is a prompt called “${name}” already. Choose another name.`);
      const key = draftKey(me.id, name);
      drafts.set(key, drafts.get(key) ?? { seen: 0, form: formOf() });
      navigate(promptPath(name), { replace: true });
    },
  });
  const error = name.includes('@') ? 'A name cannot contain @.' : undefined;
  return (
    <FormDialog
      title="New prompt"
      action="Start writing"
      write={start}
      disabled={!name || name.endsWith('/') || Boolean(error)}
      onSubmit={start.mutate}
      onClose={onClose}
    >
      <TextField
        label="Name"
        placeholder="support/reply-grader"
        hint="A slash puts it in a folder. The name cannot be changed later."
        maxLength={255}
        error={error}
        value={typed}
        onChange={setTyped}
      />
    </FormDialog>
  );
}
