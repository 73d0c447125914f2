import { numberedVersion, resolveReference } from '../catalog/index.js';
import { messageOf } from '../core/index.js';
import type { Cuecard } from '../engine/index.js';
import { type PromptReference, type PromptVersion, parseRef } from '../prompt/index.js';
import { UsageError } from './usage-error.js';

/** What a REF names: a stored version, or an unsaved file. The engine runs either. */
export type RefTarget = { prompt: PromptReference; draft?: undefined } | { draft: PromptVersion; prompt?: undefined };

export function isPromptFile(ref: string): boolean {
  return /\.prompt$/i.test(ref);
}

/** `name`, `name@3`, `name@latest` or `name@staging`. */
export function referenceOf(ref: string): PromptReference {
  try {
    return parseRef(ref);
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

export async function targetOf(cuecard: Cuecard, ref: string): Promise<RefTarget> {
  if (!isPromptFile(ref) || cuecard.catalog.prompts.has(ref)) return { prompt: referenceOf(ref) };
  const { readDraft } = await import('./read-draft.js');
  return { draft: await readDraft(cuecard, ref) };
}

/** The version to look at, which unlike one to run may be inactive. */
export async function versionOf(cuecard: Cuecard, ref: string): Promise<PromptVersion> {
  const { prompt, draft } = await targetOf(cuecard, ref);
  if (draft) return draft;
  const entry = cuecard.catalog.prompts.get(prompt.id);
  const numbered = entry && typeof prompt.version === 'number' ? numberedVersion(entry, prompt.version) : undefined;
  return numbered ?? resolveReference(cuecard.catalog, prompt).version;
}
