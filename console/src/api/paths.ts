import { queryString } from './client.js';

export type PromptTab =
  'edit' | 'playground' | 'evals' | 'improve' | 'judges' | 'history' | 'rollout' | 'metrics' | 'included';

/** The name goes in the query, since a path cannot hold every name: `..` is one. */
export function promptPath(name: string, tab: PromptTab = 'edit', view: object = {}): string {
  return `/prompt${tab === 'edit' ? '' : `/${tab}`}${queryString({ name, ...view })}`;
}

export function pathTo(page: string, view: object): string {
  return `${page}${queryString(view)}`;
}
