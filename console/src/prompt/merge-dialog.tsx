import { type ReactNode, useMemo, useState } from 'react';
import { numberedVersion, type PromptEntry } from '../api/index.js';
import { Changes } from '../diff/index.js';
import { type Draft, formOf, mergeForms, type Preference, readForm } from '../draft/index.js';
import { Button, FormDialog, Notice, Section, Segments } from '../ui/index.js';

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
  const [prefer, setPrefer] = useState<Preference>();
  const base = numberedVersion(entry, draft.seen);
  const theirs = draft.missed.at(-1);
  const merged = useMemo(
    () => mergeForms({ base: formOf(base), mine: draft.form, theirs: formOf(theirs) }, prefer ?? 'theirs'),
    [base, theirs, draft.form, prefer],
  );
  const combined = useMemo(() => readForm(merged.form).content, [merged]);
  if (!theirs) return null;

  const combine = (): void => {
    draft.replace(merged.form);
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
            <Segments<Preference>
              label="Whose change to keep"
              value={prefer ?? ''}
              options={[
                ['mine', 'Keep mine'],
                ['theirs', 'Keep theirs'],
                ['both', 'Keep both'],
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
      <Section title="What they changed">
        <Changes from={base} to={theirs} />
      </Section>
      {prefer && combined && (
        <Section title="What your draft would then change in their version">
          <Changes from={theirs} to={combined} />
        </Section>
      )}
    </FormDialog>
  );
}
