import type { StoredRun } from '../api/index.js';
import { excerpt } from '../wording/index.js';

/** What a run was asked, on one line. */
export function gistOf({ content }: StoredRun): string {
  if (!content) return 'Content was not recorded';
  const { input, messages, variables } = content;
  return (
    excerpt(input ?? messages?.at(-1)?.content ?? (Object.keys(variables).length > 0 ? variables : '')) || 'No input'
  );
}

export function promptOf({ prompt }: StoredRun): string {
  if (!prompt) return 'No prompt';
  if (prompt.reason === 'fallback') return 'Generic prompt';
  return `${prompt.name} ${prompt.version ? `v${prompt.version}` : '(unsaved)'}`;
}

/** The name of the run's prompt, if that is one which can be opened here. */
export function storedNameOf({ prompt }: StoredRun): string | undefined {
  return prompt?.version ? prompt.name : undefined;
}
