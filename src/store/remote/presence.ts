import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { HEARTBEAT_MS, type StoreHandlers } from '../../contract/index.js';

/** One process's row in the list of connected processes. */
export interface Presence {
  /** Reports the revision if it is new, or if a heartbeat is due. */
  update(revision: number | undefined): void;
  leave(): Promise<void>;
}

/** Reports go one at a time, so the last one stands. A failure is left to the next: the list is only for people. */
export function createPresence(processes: Pick<StoreHandlers['processes'], 'report' | 'leave'>): Presence {
  const self = { id: randomUUID(), host: hostname() || 'unknown', pid: process.pid };
  let latest: number | undefined;
  let reported: { revision: number; at: number } | undefined;
  let queue = Promise.resolve();

  async function report(): Promise<void> {
    const revision = latest;
    if (revision === undefined) return;
    if (revision === reported?.revision && Date.now() - reported.at < HEARTBEAT_MS / 2) return;
    reported = { revision, at: Date.now() };
    await processes.report({ ...self, revision });
  }

  return {
    update(revision) {
      latest = revision;
      queue = queue.then(report).catch(() => {});
    },
    leave() {
      latest = undefined;
      queue = queue.then(() => reported && processes.leave({ id: self.id })).catch(() => {});
      return queue;
    },
  };
}
