import { type DatasetChange, queryClient, request } from '../api/index.js';
import { toast, toastError } from '../ui/index.js';

/** Takes back one change, and leaves later ones as they are. */
export function takeBack({ name, revision }: { name: string; revision: number }): Promise<void> {
  return request('POST /datasets/revert', { name, revision, note: `Took back revision ${revision}` })
    .finally(() => queryClient.invalidateQueries())
    .then((change) => announce(change, 'The change was taken back'), toastError);
}

/** Says what a change did, with Undo. One that changed nothing gets the other text, since it made no revision. */
export function announce(change: DatasetChange, done: string, unchanged = 'Nothing changed'): void {
  if (change.added + change.removed === 0) toast(unchanged);
  else toast(done, () => takeBack(change));
}
