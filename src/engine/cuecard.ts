import type { Explanation, RunOptions, UsedPrompt } from '../agent/index.js';
import type { Catalog } from '../catalog/index.js';
import type { AddedMessages, AgentNode, AgentNodeOptions, AgentState } from '../chain/index.js';
import type { ArchiveStore, PromptStore, Store, StoreMethods } from '../contract/index.js';
import type { DatasetFiles } from '../datasets/index.js';
import type { ImportOptions, ImportReport, SourceFile } from '../importers/index.js';
import type { ModelChoice, Models, Pricing } from '../model/index.js';
import type { PromptDraft, PromptVersion } from '../prompt/index.js';
import type { WorkOptions, WorkReport } from '../worker/index.js';
import type { CuecardOptions } from './options.js';
import type { Metrics } from './recording/feedback.js';
import type { RecordingCounts } from './recording/recorder.js';
import type { AnyTarget, Callable, ChainHead, KnownNames, TargetOutput } from './stored-prompts.js';

/** Each group of the contract's operations is a property, such as `runs`. Reads include this process's queued runs. */
export type CuecardStoreMethods = Readonly<Omit<StoreMethods, 'archive' | 'processes'>>;

/** An open store and the methods that run its prompts. Open one for a process with `openCuecard`, and share it. */
export interface Cuecard extends CuecardStoreMethods {
  /**
   * Resolves the prompt, renders it, calls the model, checks the answer and records the run.
   *
   * @example
   * const { output } = await cuecard.run({ prompt: { id: 'grader' } }, 'Thanks, fixed!', { unit: 'user-17' });
   */
  run: Callable<'run'>;
  /** Like `run`, as events. Nothing starts until the first is asked for, and stopping early aborts the model call. */
  stream: Callable<'stream'>;
  /** What `run` would send, with no model call and no record. */
  render: Callable<'render'>;
  /** Which version `run` would use. */
  resolve<const T extends AnyTarget>(target: T & KnownNames<T>, options?: RunOptions): Promise<UsedPrompt>;
  /** Which version `run` would use, with each other candidate and why it lost. */
  explain<const T extends AnyTarget>(target: T & KnownNames<T>, options?: RunOptions): Promise<Explanation>;
  /** Queued like a run, and may arrive before it. A later score for the same run and metric replaces an earlier one. */
  feedback(
    runId: string,
    metrics: Metrics,
    options?: Pick<RunOptions, 'waitUntil'> & { comment?: string },
  ): Promise<void>;
  /** Does the scoring that is due and that this process can do, and resolves when none is left. */
  work(options?: WorkOptions): Promise<WorkReport>;
  /** A stored prompt as the head of a chain. A `chatModel` after it goes through `run`, and so is recorded. */
  prompt: ChainHead;
  /** An agent as a node of a graph. */
  node<const T extends AnyTarget, State extends object = AgentState, Update = AddedMessages>(
    target: T & KnownNames<T>,
    options?: AgentNodeOptions<TargetOutput<T>, State, Update>,
  ): AgentNode<State, Update>;

  /** This engine as if it had been opened with another label. The two share their store, so closing one closes both. */
  forEnvironment(environment: string): Cuecard;

  /** A write resolves once this process's catalog shows it. */
  readonly prompts: PromptStore & {
    /** Checks a prompt as `save` would and pins its partials, but stores nothing. Run it with `{ draft }`. */
    draft(draft: PromptDraft): PromptVersion;
  };

  /** Named rows for evals. Each change makes a revision, and earlier ones stay readable. */
  readonly datasets: StoreMethods['datasets'] & DatasetFiles;

  /** Imports other tools' prompts from files and folders, or from files' contents, all or nothing. */
  import(files: readonly string[] | readonly SourceFile[], options?: ImportOptions): Promise<ImportReport>;
  /** The whole store as JSON Lines, in pieces. Keys are never part of it. */
  readonly export: ArchiveStore['export'];
  /** Adds what the store lacks from an export, all or nothing, and never overwrites. */
  readonly restore: ArchiveStore['restore'];

  /** The prompts and agents that calls are served from at this moment. */
  readonly catalog: Catalog;
  /** How many runs and scores are queued, stored, spooled to disk or lost. */
  readonly recording: RecordingCounts;
  /** Finds the adapter for a model's id. */
  readonly models: Models;
  /** For calls whose agent and prompt name none. */
  readonly defaultModel: ModelChoice | undefined;
  /** What a model's tokens cost in US dollars, or null if that is not known. */
  readonly price: Pricing;
  /** The `scorers` option. */
  readonly scorerFunctions: NonNullable<CuecardOptions['scorers']>;
  /** The store itself. Its writes do not wait for the catalog. */
  readonly store: Store;

  /** Reads the store's changes now, without waiting to be told of them. */
  refresh(): Promise<void>;
  /**
   * Stores what is queued, and applies the rollout decisions that are due. Rejects with a `StoreError` if a record
   * was lost, or is not stored in time (10 seconds by default).
   */
  flush(options?: { timeoutMs?: number }): Promise<void>;
  /**
   * Waits up to half of the timeout for running calls, flushes, then closes the store. Runs that an unreachable store
   * cannot take stay on disk. It rejects only if a run is lost.
   */
  close(options?: { timeoutMs?: number }): Promise<void>;
}
