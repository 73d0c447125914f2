import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { hasStatus, promptPath, request, useMe } from '../api/index.js';
import { draftKey, drafts, formOf } from '../draft/index.js';
import { FormDialog, TextField } from '../ui/index.js';
import { includeTag, isPartial } from '../wording/index.js';

interface Props {
  folder?: string;
  /** It is a partial, for other prompts to include. */
  shared?: boolean;
  named?: string;
  onClose(): void;
}

/** Starts a draft. Nothing is stored until it is saved. */
export function NewPromptDialog({ folder, shared, named, onClose }: Props): ReactNode {
  const navigate = useNavigate();
  const me = useMe();
  const [typed, setTyped] = useState(named ?? (folder ? `${folder}/` : ''));
  const name = shared ? typed.trim().replace(/(^|\/)_?([^/]+)$/, '$1_$2') : typed.trim();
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
  const error = name.includes('@')
    ? 'A name cannot contain @.'
    : shared && /[^\w/.-]/.test(name)
      ? 'Use letters, digits and hyphens, so that a prompt can name it.'
      : undefined;
  return (
    <FormDialog
      title={shared ? 'New partial' : 'New prompt'}
      description={shared && 'A passage that many prompts include, such as a house style.'}
      action="Start writing"
      write={start}
      disabled={!name || name.endsWith('/') || Boolean(error)}
      onSubmit={start.mutate}
      onClose={onClose}
    >
      <TextField
        label="Name"
        placeholder={shared ? 'tone' : 'support/reply-grader'}
        hint={
          shared && isPartial(name)
            ? `It is stored as ${name}. Once it is released, a prompt includes it with ${includeTag(name)}.`
            : 'A slash puts it in a folder. The name cannot be changed later.'
        }
        maxLength={255}
        error={error}
        value={typed}
        onChange={setTyped}
      />
    </FormDialog>
  );
}
