import { useSyncExternalStore } from 'react';
import { createShelf } from '../browser/index.js';
import type { PromptForm } from './form.js';

export interface StoredDraft {
  /** The version that it builds on, or 0 for a new prompt. */
  seen: number;
  form: PromptForm;
  /** What its author has written about it for the history. */
  note?: string;
  /** The form as it was last sent to be saved. The save may have worked though no answer came. */
  sent?: PromptForm;
}

export const drafts = createShelf<StoredDraft>('localStorage', 'cuecard:draft:');

// On every page, since a draft that did not fit in the storage outlasts its editor.
addEventListener('beforeunload', (event) => {
  if (drafts.keys().some(drafts.isVolatile)) event.preventDefault();
});

/** People who share a browser keep their drafts apart. */
export function draftKey(userId: string, name: string): string {
  return `${userId}:${name}`;
}

export function useDraftedNames(userId: string): string[] {
  const keys: string[] = JSON.parse(useSyncExternalStore(drafts.subscribe, () => JSON.stringify(drafts.keys())));
  const prefix = draftKey(userId, '');
  return keys.flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : [])).sort();
}
