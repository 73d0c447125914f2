import { liveVersion, numberedVersion, type PromptEntry, versionAt } from '../catalog/index.js';
import { messageOf, NotFoundError } from '../core/index.js';
import type { Cuecard } from '../engine/index.js';
import { formatRef, type PromptReference, type PromptVersion, parseRef } from '../prompt/index.js';
import { UsageError } from './cli.js';

/** What a REF names: a stored version, or an unsaved file. The engine runs either. */
type RefTarget = { prompt: PromptReference; draft?: undefined } | { draft: PromptVersion; prompt?: undefined };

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
  return draft ?? referencedVersion(await cuecard.prompts.get(prompt.id), prompt);
}

export function referencedVersion(entry: PromptEntry, reference: PromptReference): PromptVersion {
  const found = select(entry, reference.version ?? reference.label);
  if (found) return found;
  const labels = Object.keys(entry.labels).join(', ') || 'none';
  const known = `Its highest version is ${entry.versions.at(-1)?.version}, and its labels are: ${labels}.`;
  throw new NotFoundError('version', `There is no ${formatRef(reference)}. ${known}`);
}

function select(entry: PromptEntry, selector: PromptReference['version']): PromptVersion | undefined {
  // A prompt with no live version is still there to be looked at.
  if (selector == null) return liveVersion(entry) ?? entry.versions.at(-1);
  if (typeof selector === 'number') return numberedVersion(entry, selector);
  return versionAt(entry, selector);
}
