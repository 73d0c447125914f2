// The table of operations. ARCHITECTURE.md shows how to add one.
import type { Operation, Operations } from '../operation.js';
import { datasets } from './datasets.js';
import { evals } from './evals.js';
import { agents, prompts } from './prompts.js';
import { rollouts, runs } from './runs.js';
import { SERVER_OPERATIONS } from './server.js';
import { archive, keys, processes } from './store-admin.js';
import { queues, scorers } from './work.js';

export { MAX_DATASET_ROWS } from './datasets.js';
export { SERVER_OPERATIONS };

/** What every store does. Each is a method of the library and a route of the API. */
export type StoreOperations = {
  /** Versions, their labels, and the log of every change. An unknown name or version is a `NotFoundError`. */
  prompts: typeof prompts;
  /** Stored agents. */
  agents: typeof agents;
  /** Recorded runs, their reviews and their statistics. Times are milliseconds since the epoch. */
  runs: typeof runs;
  /** A prompt has at most one running rollout, so each is addressed by the prompt's name. */
  rollouts: typeof rollouts;
  /** The results of `evaluate`, and the answers that unfinished evals have paid for. */
  evals: typeof evals;
  /** Judges and functions that score a sample of live runs. A score is feedback under the scorer's name. */
  scorers: typeof scorers;
  /** How workers take jobs from the store and hand in their results. `work` is the way to use it. */
  queues: typeof queues;
  /** Named rows for evals. Each change makes a revision, and earlier ones stay readable. */
  datasets: typeof datasets;
  /** The keys that open a server on this store. */
  keys: typeof keys;
  /** A whole store as JSON Lines, which any other store restores exactly. Keys are never part of it. */
  archive: typeof archive;
  /** Which catalog each server, and each application that follows one, is serving from. */
  processes: typeof processes;
};

export const STORE_OPERATIONS: StoreOperations = {
  prompts,
  agents,
  runs,
  rollouts,
  evals,
  datasets,
  scorers,
  queues,
  keys,
  archive,
  processes,
};

const GROUPS: Operations[] = [...Object.values(STORE_OPERATIONS), SERVER_OPERATIONS];

/** Every operation of the API. */
export const OPERATIONS: readonly Operation[] = GROUPS.flatMap((group) => Object.values(group));
