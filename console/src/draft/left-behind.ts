import type { PromptEntry, PromptVersion } from '../api/index.js';
import { formOf, type PromptForm } from './form.js';

interface LeftBehind {
  /** The version that was updated. */
  from: PromptVersion;
  /** The newest version that the update passed over. */
  skipped: PromptVersion;
  /** `skipped`, with the partials of the update. */
  form: PromptForm;
}

const ownText = (version: PromptVersion): string => JSON.stringify({ ...formOf(version), partials: undefined });

/**
 * Updating a partial copies the live version, so the copy becomes the newest while it lacks any work that was
 * saved after that one. If `update` is such a copy, this finds that work.
 */
export function leftBehind({ versions }: PromptEntry, update: PromptVersion | undefined): LeftBehind | undefined {
  if (!update?.partials) return undefined;
  const earlier = versions.filter(({ version, active }) => active && version < update.version);
  const texts = earlier.map(ownText);
  const at = texts.indexOf(ownText(update));
  const from = earlier[at];
  // A version that only repeats an older text, as another update does, holds no new work.
  const older = new Set(texts.slice(0, at + 1));
  const skipped = earlier[texts.findLastIndex((text) => !older.has(text))];
  if (!from || !skipped) return undefined;
  const form = formOf(skipped);
  return { from, skipped, form: { ...form, partials: { ...form.partials, ...formOf(update).partials } } };
}
