import { createShelf } from '../browser/index.js';
import type { PromptForm } from './form.js';

export interface StoredDraft {
  /** The newest version that its author knew of, or 0 for a new prompt. */
  seen: number;
  form: PromptForm;
}

export const drafts = createShelf<StoredDraft>('localStorage', 'cuecard:draft:');

/** People who share a browser keep their drafts apart. */
export function draftKey(userId: string, name: string): string {
  return `${userId}:${name}`;
}

export function draftedNames(userId: string): string[] {
  const prefix = draftKey(userId, '');
  return drafts
    .keys()
    .flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []))
    .sort();
}
