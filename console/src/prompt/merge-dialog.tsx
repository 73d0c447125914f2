import { type ReactNode, useMemo, useState } from 'react';
import { numberedVersion, type PromptEntry } from '../api/index.js';
import { Changes } from '../diff/index.js';
import { type Draft, formOf, mergeForms, type Side } from '../draft/index.js';
import { Button, FormDialog, Notice, Segments, toast } from '../ui/index.js';

export function missedTitle({ missed }: Draft): string {
  const authors = new Set(missed.map(({ createdBy }) => createdBy ?? 'Someone'));
  const numbers = missed.map(({ version }) => version).join(', ');
  return `${[...authors].join(' and ')} saved version${missed.length > 1 ? 's' : ''} ${numbers} while you were editing`;
}

/** Shows what others saved meanwhile, and brings it into the draft. */
export function MergeDialog({
  entry,
  draft,
  onClose,
}: {
  entry: PromptEntry;
  draft: Draft;
  onClose(): void;
}): ReactNode {
  const [prefer, setPrefer] = useState<Side>();
  const base = numberedVersion(entry, draft.seen);
  const theirs = draft.missed.at(-1);
  const merged = useMemo(
    () => mergeForms({ base: formOf(base), mine: draft.form, theirs: formOf(theirs) }, prefer ?? 'theirs'),
    [base, theirs, draft.form, prefer],
  );
  if (!theirs) return null;

  const combine = (): void => {
    draft.replace(merged.form);
    toast(`Your draft now builds on version ${theirs.version}`);
    onClose();
  };
  const discard = (): void => {
    draft.restart();
    onClose();
  };

  return (
    <FormDialog
      size="wide"
      title={missedTitle(draft)}
      description={theirs.note && `“${theirs.note}”`}
      action="Combine with my draft"
      disabled={merged.clashes.length > 0 && !prefer}
      alternative={<Button onClick={discard}>Discard my draft</Button>}
      onSubmit={combine}
      onClose={onClose}
    >
      {merged.clashes.length > 0 ? (
        <Notice
          tone="warn"
          title={`You both changed the same place in: ${merged.clashes.join(', ')}`}
          action={
            <Segments<Side>
              label="Whose change to keep"
              value={prefer ?? ''}
              options={[
                ['mine', 'Keep mine'],
                ['theirs', 'Keep theirs'],
              ]}
              onChange={setPrefer}
            />
          }
        >
          Choose whose wording stays there. Every other change is kept.
        </Notice>
      ) : (
        <Notice tone="good">Their changes and yours are in different places, so both can be kept.</Notice>
      )}
      <Changes from={base} to={theirs} />
    </FormDialog>
  );
}
