import { canonicalFields, hashContent } from './hash.js';
import type { PromptContent } from './version.js';

/** One field that differs between two versions, as text for a line diff. An absent side is the empty text. */
export interface FieldChange {
  /** A key of the content; for a partial's text, `partials.NAME`. */
  field: string;
  before: string;
  after: string;
}

/** Every field that differs. The list is empty exactly when the two hashes are equal. */
export function diffVersions(a: PromptContent, b: PromptContent): FieldChange[] {
  const before = fieldTexts(a);
  const after = fieldTexts(b);
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((field) => before.get(field) !== after.get(field))
    .map((field) => ({ field, before: before.get(field) ?? '', after: after.get(field) ?? '' }));
}

function fieldTexts(content: PromptContent): Map<string, string | undefined> {
  const texts = new Map<string, string | undefined>();
  for (const [field, value] of Object.entries(canonicalFields(content))) {
    if (field !== 'partials') texts.set(field, typeof value === 'string' ? value : JSON.stringify(value, null, 2));
  }
  for (const [name, { template }] of Object.entries(content.partials ?? {})) texts.set(`partials.${name}`, template);
  return texts;
}

/** The model that a version tries first. */
export function firstModel({ model }: PromptContent): string | undefined {
  return Array.isArray(model) ? model[0] : model;
}

/** Whether two versions would send the same request, to different models. */
export function changesOnlyModel(from: PromptContent, to: PromptContent): boolean {
  const request = (content: PromptContent): string =>
    hashContent({ ...content, model: undefined, description: undefined, metadata: undefined });
  return firstModel(from) !== firstModel(to) && request(from) === request(to);
}
