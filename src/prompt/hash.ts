import { createHash } from 'node:crypto';
import { defined, isRecord, unlessEmpty } from '../data/index.js';
import type { PromptContent } from './version.js';

/**
 * SHA-256, in hex, of all that a version says. The order of keys counts only where a model can see it: in schemas,
 * examples and defaults. A partial counts by its text, so the hash does not depend on a store's version numbers.
 */
export function hashContent(content: PromptContent): string {
  return createHash('sha256')
    .update(JSON.stringify(canonicalFields(content)))
    .digest('hex');
}

/** Each field in the one form that is hashed and compared. An empty field is undefined, like an absent one. */
export function canonicalFields(content: PromptContent): Record<keyof PromptContent, unknown> {
  const { template, partials, examples, variables, output, tools, model, settings, bind, description, metadata } =
    content;
  return {
    template,
    partials: sortedBy(partials, (partial) => partial.template),
    examples: unlessEmpty(examples)?.map(({ input, output }) => ({ input, output })),
    variables: sortedBy(variables, (declaration) => sortedBy(declaration, (value) => value) ?? {}),
    output,
    tools: unlessEmpty(tools)?.map((tool) => sortedBy(tool, (value) => value)),
    model: model || undefined,
    settings: sortedBy(settings, sortedThroughout),
    bind: sortedBy(bind, (value) => value || undefined),
    signals: sortedBy(content.signals, sortedThroughout),
    description: description || undefined,
    metadata: sortedBy(metadata, sortedThroughout),
  };
}

function sortedBy<T extends object>(record: T | undefined, form: (value: T[keyof T]) => unknown): object | undefined {
  const entries = Object.entries(record ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return unlessEmpty(defined(Object.fromEntries(entries.map(([key, value]) => [key, form(value as T[keyof T])]))));
}

function sortedThroughout(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortedThroughout);
  return isRecord(value) ? (sortedBy(value, sortedThroughout) ?? {}) : value;
}
