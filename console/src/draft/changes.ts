import type { PromptContent } from '../api/index.js';
import { asText } from '../wording/index.js';
import { FIELD_NAMES, sharedTextOf } from './form.js';

export interface Change {
  title: string;
  before: string;
  after: string;
}

/** Every field that differs, written for a person to read. An absent side is the empty text. */
export function changesBetween(from: PromptContent | undefined, to: PromptContent): Change[] {
  const before = from ? sectionsOf(from) : new Map<string, never>();
  const after = sectionsOf(to);
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((title) => {
    const [old, next] = [before.get(title), after.get(title)];
    if (old?.exact === next?.exact) return [];
    // The text "1" and the number 1 read the same, so only JSON shows such a change.
    const shown = old?.readable === next?.readable ? 'exact' : 'readable';
    return { title, before: old?.[shown] ?? '', after: next?.[shown] ?? '' };
  });
}

function sectionsOf(content: PromptContent): Map<string, { readable: string; exact: string }> {
  const sections = new Map<string, { readable: string; exact: string }>();
  const add = (title: string, value: unknown, readable = asText(value)): void => {
    if (value !== undefined) sections.set(title, { readable, exact: JSON.stringify(value, null, 2) });
  };
  for (const [key, title] of Object.entries(FIELD_NAMES)) {
    const value = content[key as keyof PromptContent];
    if (key === 'partials' || (key !== 'output' && typeof value === 'object' && Object.keys(value).length === 0))
      continue;
    if (key === 'examples') add(title, value, content.examples?.map(exampleText).join('\n\n'));
    else if (key === 'settings' || key === 'bind')
      add(title, value && Object.fromEntries(Object.entries(value).sort()));
    else add(title, value);
  }
  for (const [name, { template }] of sharedTextOf(content)) add(`${FIELD_NAMES.partials} “${name}”`, template);
  return sections;
}

function exampleText({ input, output }: { input: unknown; output: unknown }): string {
  return `Input: ${asText(input)}\nAnswer: ${asText(output)}`;
}
