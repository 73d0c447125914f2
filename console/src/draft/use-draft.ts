import { useIsMutating } from '@tanstack/react-query';
import { useEffect, useMemo } from 'react';
import { type PromptDraft, type PromptEntry, type PromptVersion, useMe } from '../api/index.js';
import { useShelved } from '../browser/index.js';
import { toast } from '../ui/index.js';
import { changesBetween } from './changes.js';
import { formOf, type PromptForm, readForm } from './form.js';
import { mergeForms } from './merge.js';
import { draftKey, drafts, type StoredDraft } from './shelf.js';

export interface Draft {
  form: PromptForm;
  /** What the playground runs and what saving stores: one object, so they cannot differ. Absent with a `problem`. */
  prompt?: PromptDraft;
  problem?: string;
  unsaved: boolean;
  /** The browser has no room to keep it over a reload. */
  volatile: boolean;
  /** The version that it builds on, or 0 for a new prompt. */
  seen: number;
  note: string;
  /** Versions that others have saved since it was begun, unless they are retired. */
  missed: PromptVersion[];
  /** With `announcement`, it says what was done and offers to undo that. */
  edit(change: Partial<PromptForm>, announcement?: string): void;
  setNote(note: string): void;
  /** Records that it is about to be saved, so that the version is recognised even if no answer comes. */
  markSent(): void;
  /** Sets the partial, unless the draft has been edited again since. */
  pin(partials: PromptForm['partials']): void;
  /** Makes this the draft, in full knowledge of the newest version, and offers to undo that. */
  replace(form: PromptForm): void;
  /** Starts again from a version, or from nothing, and offers to undo that. */
  restart(version?: PromptVersion): void;
  /** Forgets the draft once it is saved, unless it has been edited again since. */
  clear(): void;
}

/** The newest version that is not retired, or the newest if all are. */
export function startingVersion({ versions }: PromptEntry): PromptVersion | undefined {
  return versions.findLast(({ active }) => active) ?? versions.at(-1);
}

/** The signed-in person's draft of a prompt. Until they change something, it is the starting version. */
export function useDraft(entry: PromptEntry): Draft {
  const { name, versions } = entry;
  const key = draftKey(useMe().id, name);
  const stored = useShelved(drafts, key);
  const start = startingVersion(entry);
  const latest = start?.version ?? 0;
  const pristine = useMemo(() => formOf(start), [start]);
  const { form = pristine, seen = latest, note = '' } = stored ?? {};
  const { prompt, problem } = useMemo(() => {
    const { content, problem } = readForm(form);
    return { prompt: content && { name, ...content, keepPartials: true }, problem };
  }, [form, name]);

  useUnansweredSave(key, versions, stored?.sent);

  const keep = (next: PromptForm, known: number): void =>
    drafts.set(key, start && isSame(next, pristine) ? undefined : { ...drafts.get(key), seen: known, form: next });

  /** Undoing takes back this one change, and keeps what has been typed since. */
  const offerUndo = (announcement: string): void => {
    const base = drafts.get(key)?.form ?? pristine;
    toast(announcement, () => {
      const now = drafts.get(key);
      if (!now) return drafts.set(key, stored);
      drafts.set(key, { ...stored, ...now });
      keep(mergeForms({ base, mine: form, theirs: now.form }, () => 'both').form, seen);
    });
  };

  return {
    form,
    prompt,
    problem,
    seen,
    note,
    unsaved: stored !== undefined,
    volatile: drafts.isVolatile(key),
    missed: versions.filter((it) => it.version > seen && (it.active || it === start)),
    edit(change, announcement) {
      keep({ ...(drafts.get(key)?.form ?? pristine), ...change }, seen);
      if (announcement) offerUndo(announcement);
    },
    setNote: (text) => drafts.set(key, stored && { ...stored, note: text }),
    markSent: () => drafts.set(key, stored && { ...stored, sent: form }),
    pin(partials) {
      if (drafts.get(key)?.form === form) keep({ ...form, partials }, seen);
    },
    replace(next) {
      keep(next, latest);
      offerUndo(`Your draft now builds on version ${latest}`);
    },
    restart(version) {
      if (version) keep(formOf(version), latest);
      else drafts.set(key, undefined);
      if (stored) offerUndo(version ? `Draft replaced with version ${version.version}` : 'Draft discarded');
    },
    clear() {
      if (drafts.get(key)?.form === form) drafts.set(key, undefined);
    },
  };
}

/** When a version turns up that holds what was sent, the draft is saved. Anything typed since builds on that version. */
function useUnansweredSave(key: string, versions: readonly PromptVersion[], sent: StoredDraft['sent']): void {
  const saving = useIsMutating({ mutationKey: ['POST /prompts/save'] }) > 0;
  useEffect(() => {
    const draft = drafts.get(key);
    if (saving || !sent || !draft?.sent) return;
    const saved = versions.find((it) => it.version > draft.seen && holds(it, sent));
    if (!saved) return;
    drafts.set(key, isSame(draft.form, sent) ? undefined : { seen: saved.version, form: draft.form });
    toast(`Saved as version ${saved.version}`);
  }, [key, versions, sent, saving]);
}

function holds(version: PromptVersion, form: PromptForm): boolean {
  const saved = formOf(version);
  // Saving pins any partial that the form had not pinned yet.
  const [before, after] = [saved, { ...form, partials: { ...saved.partials, ...form.partials } }].map(
    (it) => readForm(it).content,
  );
  return after !== undefined && changesBetween(before, after).length === 0;
}

/** This runs at every key press, and a changed template settles it without serialising anything. */
function isSame(a: PromptForm, b: PromptForm): boolean {
  return a.template === b.template && JSON.stringify(a) === JSON.stringify(b);
}
