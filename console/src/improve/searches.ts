// A search lasts as long as its request. It is kept outside the page, so that it goes on while other pages are read.
import {
  type ImproveProgress,
  type ImproveRequest,
  type ImproveResult,
  queryClient,
  streamImprove,
} from '../api/index.js';
import { createShelf, useShelved } from '../browser/index.js';

export interface Search {
  asked: ImproveRequest;
  progress?: ImproveProgress;
  /** Without its rows, which are read from its stored eval. */
  result?: Omit<ImproveResult, 'flipped'>;
  error?: string;
}

/** Both by prompt. */
const searches = createShelf<Search>('sessionStorage', 'cuecard:search:');
const running = new Map<string, AbortController>();

/** A search that has no result and is not running was stopped, failed, or was cut off by a reload. */
export function useSearch(prompt: string): { search: Search | undefined; isRunning: boolean } {
  return { search: useShelved(searches, prompt), isRunning: running.has(prompt) };
}

/** The same request goes on where it stopped, since the server keeps the answers that it has paid for. */
export async function startSearch(prompt: string, asked: ImproveRequest): Promise<void> {
  if (running.has(prompt)) return;
  const controller = new AbortController();
  const { signal } = controller;
  const update = (part: Partial<Search>): void => searches.set(prompt, { asked, ...searches.get(prompt), ...part });
  running.set(prompt, controller);
  searches.set(prompt, { asked });
  const ending = await streamImprove(asked, {
    signal,
    onEvent: (event) => event.type === 'progress' && update({ progress: event }),
  }).then(
    ({ flipped: _, ...result }) => ({ result }),
    (error: Error) => ({ error: signal.aborted ? undefined : error.message }),
  );
  await queryClient.invalidateQueries();
  running.delete(prompt);
  update(ending);
}

export function stopSearch(prompt: string): void {
  running.get(prompt)?.abort();
}

export function forgetSearch(prompt: string): void {
  searches.set(prompt, undefined);
}
