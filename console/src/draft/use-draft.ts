import { useMemo } from 'react';
import { type PromptDraft, type PromptEntry, type PromptVersion, useMe } from '../api/index.js';
import { useShelved } from '../browser/index.js';
import { toast } from '../ui/index.js';
import { formOf, type PromptForm, readForm } from './form.js';
import { draftKey, drafts } from './shelf.js';

export interface Draft {
  form: PromptForm;
  /** What the playground runs and what saving stores: one object, so they cannot differ. Absent with a `problem`. */
  prompt?: PromptDraft;
  problem?: string;
  unsaved: boolean;
  /** The browser has no room to keep it over a reload. */
  volatile: boolean;
  seen: number;
  /** Versions that others have saved since it was begun. */
  missed: PromptVersion[];
  edit(change: Partial<PromptForm>): void;
  /** Sets the shared text, unless the draft has been edited again since. */
  pin(partials: PromptForm['partials']): void;
  /** Makes this the draft, in full knowledge of the newest version, and offers to undo that. */
  replace(form: PromptForm): void;
  /** Starts again from a version, or from nothing, and offers to undo that. */
  restart(version?: PromptVersion): void;
  /** Forgets the draft once it is saved, unless it has been edited again since. */
  clear(): void;
}

/** The signed-in person's draft of a prompt. Until they change something, it is the newest version. */
export function useDraft({ name, versions }: PromptEntry): Draft {
  const key = draftKey(useMe().id, name);
  const stored = useShelved(drafts, key);
  const newest = versions.at(-1);
  const latest = newest?.version ?? 0;
  const pristine = useMemo(() => formOf(newest), [newest]);
  const { form = pristine, seen = latest } = stored ?? {};
  const { prompt, problem } = useMemo(() => {
    const { content, problem } = readForm(form);
    return { prompt: content && { name, ...content, keepPartials: true }, problem };
  }, [form, name]);

  const keep = (next: PromptForm, known: number): void =>
    drafts.set(key, newest && isSame(next, pristine) ? undefined : { seen: known, form: next });

  return {
    form,
    prompt,
    problem,
    seen,
    unsaved: stored !== undefined,
    volatile: drafts.isVolatile(key),
    missed: versions.filter(({ version }) => version > seen),
    edit: (change) => keep({ ...(drafts.get(key)?.form ?? pristine), ...change }, seen),
    pin(partials) {
      if (drafts.get(key) === stored) keep({ ...form, partials }, seen);
    },
    replace(next) {
      keep(next, latest);
      toast(`Your draft now builds on version ${latest}`, () => drafts.set(key, stored));
    },
    restart(version) {
      if (version) keep(formOf(version), latest);
      else drafts.set(key, undefined);
      if (stored)
        toast(version ? `Draft replaced with version ${version.version}` : 'Draft discarded', () =>
          drafts.set(key, stored),
        );
    },
    clear() {
      if (drafts.get(key) === stored) drafts.set(key, undefined);
    },
  };
}

/** This runs at every key press, and a changed template settles it without serialising anything. */
function isSame(a: PromptForm, b: PromptForm): boolean {
  return a.template === b.template && JSON.stringify(a) === JSON.stringify(b);
}
