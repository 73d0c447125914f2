import { type ReactNode, useMemo, useState } from 'react';
import { numberedVersion, type PromptEntry } from '../api/index.js';
import { Changes } from '../diff/index.js';
import { type Clash, type Draft, formOf, leftBehind, mergeForms, type Preference, readForm } from '../draft/index.js';
import { Button, FormDialog, Notice, Section, Segments } from '../ui/index.js';
import { excerpt } from '../wording/index.js';

export interface DraftDialogProps {
  entry: PromptEntry;
  draft: Draft;
  onClose(): void;
}

export function missedTitle({ missed }: Draft): string {
  const authors = new Set(missed.map(({ createdBy }) => createdBy ?? 'Someone'));
  const numbers = missed.map(({ version }) => version).join(', ');
  return `${[...authors].join(' and ')} saved version${missed.length > 1 ? 's' : ''} ${numbers} while you were editing`;
}

/** Shows what others saved meanwhile, and brings it into the draft. */
export function MergeDialog({ entry, draft, onClose }: DraftDialogProps): ReactNode {
  // Choices that were made about one version do not hold for the next.
  const [chosen, setChosen] = useState<{ version: number; choices: Record<string, Preference> }>();
  const base = numberedVersion(entry, draft.seen);
  const theirs = draft.missed.at(-1);
  const choices = chosen?.version === theirs?.version ? chosen?.choices : undefined;
  const theirForm = useMemo(() => {
    // An update of partials that passed over the draft's version did not take that version's changes back.
    const left = leftBehind(entry, theirs);
    return left && left.skipped === base ? left.form : formOf(theirs);
  }, [entry, base, theirs]);
  const merged = useMemo(
    () =>
      mergeForms({ base: formOf(base), mine: draft.form, theirs: theirForm }, (place) => choices?.[place] ?? 'theirs'),
    [base, theirForm, draft.form, choices],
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
      disabled={merged.clashes.some(({ place }) => !choices?.[place])}
      alternative={<Button onClick={discard}>Discard my draft</Button>}
      onSubmit={combine}
      onClose={onClose}
    >
      {merged.clashes.length > 0 ? (
        <Notice
          tone="warn"
          title={`You both changed the same place in: ${merged.clashes.map(({ place }) => place).join(', ')}`}
        >
          Choose what stays in each. Every other change is kept.
        </Notice>
      ) : (
        <Notice tone="good">Their changes and yours are in different places, so both can be kept.</Notice>
      )}
      {merged.clashes.map((clash) => (
        <ClashChoice
          key={clash.place}
          clash={clash}
          choice={choices?.[clash.place]}
          onChange={(choice) => setChosen({ version: theirs.version, choices: { ...choices, [clash.place]: choice } })}
        />
      ))}
      <Section title="What they changed">
        <Changes from={base} to={theirs} />
      </Section>
      {choices && combined && (
        <Section title="What your draft would then change in their version">
          <Changes from={theirs} to={combined} toName="Your draft" />
        </Section>
      )}
    </FormDialog>
  );
}

const CHOICES = [
  ['mine', 'Keep mine'],
  ['theirs', 'Keep theirs'],
  ['both', 'Keep both'],
] as const;

function ClashChoice({
  clash: { place, values },
  choice,
  onChange,
}: {
  clash: Clash;
  choice?: Preference;
  onChange(choice: Preference): void;
}): ReactNode {
  return (
    <Notice
      title={place}
      action={
        <Segments<Preference>
          label={`What to keep in ${place}`}
          value={choice ?? ''}
          options={values ? CHOICES.slice(0, 2) : CHOICES}
          onChange={onChange}
        />
      }
    >
      {values
        ? `Yours: ${excerpt(values.mine) || 'nothing'}. Theirs: ${excerpt(values.theirs) || 'nothing'}.`
        : 'If you keep both, theirs comes first.'}
    </Notice>
  );
}
