import { inRounds } from '../async/index.js';
import type { Store } from '../store/index.js';
import type { LiveCatalog } from './live-catalog.js';

/** Under traffic, rollouts are checked this often. */
const BUSY_MS = 1_000;
/** Without traffic, since feedback windows close, rollouts expire and webhooks come due with time alone. */
const QUIET_MS = 30_000;

/** Applies rollout decisions that are due and sends the webhook, so that neither needs a server. */
export interface Maintenance {
  /** Whether something was stored that no round has checked yet. */
  readonly due: boolean;
  /** Starts a round soon, because something was stored. */
  schedule(): void;
  /** A whole round that starts after this call. Never rejects. */
  run(): Promise<void>;
  /** Where no timer runs: resolves when the scheduled rounds are over. */
  finished(): Promise<void>;
  close(): void;
}

export interface MaintenanceOptions {
  store: Store;
  catalog: LiveCatalog;
  webhook?: { deliver(): Promise<void> };
  /** No timer may run, so a scheduled round starts at once. */
  serverless?: boolean;
  onError(error: unknown): void;
}

export function startMaintenance({ store, catalog, webhook, serverless, onError }: MaintenanceOptions): Maintenance {
  let lastRun = 0;
  let trailing: NodeJS.Timeout | undefined;
  let closed = false;

  const report = (error: unknown): void => {
    if (!closed) onError(error);
  };
  const rolloutRuns = async (): Promise<boolean> => {
    for (const entry of (await catalog.current()).prompts.values()) if (entry.rollout) return true;
    return false;
  };

  const run = async (): Promise<void> => {
    clearTimeout(trailing);
    trailing = undefined;
    lastRun = Date.now();
    if (await rolloutRuns()) {
      await store.handlers.rollouts
        .decide({})
        .then((decisions) => (decisions.length > 0 ? catalog.refresh() : undefined))
        .catch(report);
    }
    await webhook?.deliver().catch(report);
  };

  const rounds = inRounds(run);
  const quiet = serverless ? undefined : setInterval(run, QUIET_MS).unref();

  return {
    get due(): boolean {
      return trailing !== undefined;
    },
    schedule(): void {
      if (closed) return;
      const wait = lastRun + BUSY_MS - Date.now();
      if (serverless) void rounds.next();
      else if (wait <= 0) void run();
      else trailing ??= setTimeout(run, wait).unref();
    },
    run,
    finished: rounds.finished,
    close(): void {
      closed = true;
      clearInterval(quiet);
      clearTimeout(trailing);
    },
  };
}
