// A dataset belongs to the prompt that its name starts with: `support/triage/cases` to `support/triage`.

import { type DatasetRevision, pathTo, useRead } from '../api/index.js';
import type { Loadable } from '../ui/index.js';

export function datasetPath({ name }: { name: string }): string {
  return pathTo('/evals/dataset', { name });
}

export function promptOf(dataset: string): string {
  return dataset.slice(0, Math.max(0, dataset.lastIndexOf('/')));
}

/** The name to suggest for a prompt's first dataset. */
export function firstDatasetOf(prompt: string): string {
  return `${prompt}/cases`;
}

export function nameProblem(name: string): string | undefined {
  return name.includes('@') ? 'A name cannot have an @ in it.' : undefined;
}

/** A prompt's datasets, the one that changed last first. */
export function useDatasetsOf(prompt: string): Loadable<DatasetRevision[]> {
  const { data, error, refetch } = useRead('GET /datasets', { prefix: `${prompt}/`, limit: 200 });
  const own = data?.items.filter(({ name }) => promptOf(name) === prompt);
  return { data: own?.sort((a, b) => b.createdAt - a.createdAt), error, refetch };
}
