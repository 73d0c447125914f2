import { type ReactNode, useEffect, useState } from 'react';
import { hasCode, type PromptContent, useIsAdmin, useWrite } from '../api/index.js';
import { Changes } from '../diff/index.js';
import { Checkbox, FormDialog, Notice, TextField, toast } from '../ui/index.js';
import { type DraftDialogProps, MergeDialog } from './merge-dialog.js';

export function SaveDialog({ entry, draft, onClose }: DraftDialogProps): ReactNode {
  const isAdmin = useIsAdmin();
  const [release, setRelease] = useState(false);
  const [force, setForce] = useState(false);
  const save = useWrite('POST /prompts/save', ({ version, created }) => {
    draft.clear();
    toast(created ? `Saved as version ${version}` : `Version ${version} says the same already`);
    onClose();
  });

  // A save whose answer was lost is recognised later, and then there is nothing left to save.
  useEffect(() => {
    if (!draft.unsaved) onClose();
  }, [draft.unsaved, onClose]);

  // While saving, the version that arrives may be this very one.
  if (draft.missed.length > 0 && !save.isPending) return <MergeDialog entry={entry} draft={draft} onClose={onClose} />;
  const { prompt, problem, seen, note } = draft;
  // Any version after `seen` is retired, or was missed and has been dealt with above.
  const newest = entry.versions.at(-1)?.version ?? 0;
  const submit = (): void => {
    if (!prompt) return;
    draft.markSent();
    save.mutate({ prompt, note: note.trim(), expectedVersion: newest, release, force: force || undefined });
  };
  return (
    <FormDialog
      size="wide"
      title={`Save as version ${(save.isPending ? (save.variables.expectedVersion ?? 0) : newest) + 1}`}
      description={
        release ? 'It goes live at once.' : 'Saving does not change what is live. Releasing is a separate step.'
      }
      action="Save version"
      write={save}
      disabled={!prompt || !note.trim()}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextField
        label="What did you change, and why?"
        hint="Your colleagues will see this in the history."
        required
        value={note}
        onChange={draft.setNote}
      />
      {isAdmin && seen === 0 && (
        <Checkbox checked={release} onChange={setRelease}>
          Make this first version live now
        </Checkbox>
      )}
      {isAdmin && !release && (force || hasCode(save.error, 'seeded_prompt')) && (
        <Checkbox checked={force} onChange={setForce}>
          Save although another product’s migrations manage this prompt
        </Checkbox>
      )}
      {isAdmin && release && (force || hasCode(save.error, 'unsafe_promotion')) && (
        <Checkbox checked={force} onChange={setForce}>
          I understand the risks, and want to go ahead
        </Checkbox>
      )}
      {problem && (
        <Notice tone="bad" title="Fix this before saving">
          {problem}
        </Notice>
      )}
      {prompt && (
        <Changes
          from={entry.versions.findLast(({ version }) => version <= seen)}
          to={prompt as PromptContent}
          toName="Your draft"
        />
      )}
    </FormDialog>
  );
}
