// Names for the types that come from the schemas and the table.
import type { z } from 'zod';
import type { StoreMethods } from './methods.js';
import type { CheckedInputOf, InputOf, Operation, OptionsOf, OutputOf, Schemas } from './operation.js';
import type { SERVER_OPERATIONS, StoreOperations as Table } from './operations/index.js';

export type { AgentDraft, ArchiveText, CheckedDraft, RunSelection } from './schemas/index.js';

type Of<Name extends keyof Schemas> = z.output<Schemas[Name]>;
type Given<Shape extends z.ZodRawShape> = z.input<z.ZodObject<Shape>>;
type AnyOperation =
  | { [Group in keyof Table]: Table[Group][keyof Table[Group]] }[keyof Table]
  | (typeof SERVER_OPERATIONS)[keyof typeof SERVER_OPERATIONS];

/** Every operation by its route, such as `GET /stats`. */
export type Routes = { [Op in AnyOperation as Op['route']]: Op extends Operation ? Op : never };
export type Route = keyof Routes;
/** What a client sends to a route, what its handler is given, and what comes back. */
export type Input<R extends Route> = InputOf<Routes[R]>;
export type CheckedInput<R extends Route> = CheckedInputOf<Routes[R]>;
export type Output<R extends Route> = OutputOf<Routes[R]>;

export type PromptStore = StoreMethods['prompts'];
export type ArchiveStore = StoreMethods['archive'];

/** One page of a list. Pass `next` as `cursor` for the page after it. */
export interface Page<T> {
  items: T[];
  next: string | null;
}
/** Who makes a change and why, for the change log. */
export type Authorship = Given<Schemas['authorship']>;

export type VersionSelector = Of<'selector'>;
export type PushBatch = z.input<Schemas['PushBatch']>;
export type ImportedVersion = z.input<Schemas['ImportedVersion']>;
export type PushOptions = OptionsOf<Table['prompts']['push']>;
export type PushResult = Of<'PushResult'>;
export type LabelChange = Of<'LabelChange'>;
/** What the safety check found, and what it went by. */
export type SafetyReport = Of<'SafetyReport'>;
export type SafetyFinding = Of<'SafetyFinding'>;
export type Includer = Of<'Includer'>;
export type MovePreview = Of<'MovePreview'>;
export type PromotionPreview = Output<'GET /prompts/preview-promotion'>;
export type PromptSummary = Of<'PromptSummary'>;
export type PromptPage = Of<'PromptPage'>;
export type ReleaseRequest = Of<'ReleaseRequest'>;
/** One change in the log: who did what to which prompt or agent, and when. */
export type LogEntry = Of<'LogEntry'>;
export type LogAction = LogEntry['action'];

export type RunBatch = Of<'RunBatch'>;
/** A record that was not stored, by its run's id, and why. */
export type RejectedRecord = Output<'POST /runs'>['rejected'][number];
export type TimeRange = Given<Schemas['timeRange']>;
export type RunFilter = Given<Schemas['runFilter']>;
/** A recorded run, with its feedback and review. */
export type StoredRun = Of<'StoredRun'>;
export type ReviewState = NonNullable<StoredRun['review']>['state'];
export type Measure = Of<'Measure'>;
export type VersionStats = Of<'VersionStats'>;
/** How each version of a prompt has done on its live runs. */
export type PromptStats = Of<'PromptStats'>;
/** What the calls of a period cost, in rows. */
export type CostReport = Of<'CostReport'>;
export type CostRow = Of<'CostRow'>;
export type CostTotal = Of<'CostTotal'>;
export type SessionPage = Of<'SessionPage'>;
/** One run of a session, with the turns that it added to the conversation. */
export type SessionStep = Of<'SessionStep'>;
export type SeriesPoint = Of<'SeriesPoint'>;
export type PromptHealth = Of<'PromptHealth'>;
export type RolloutReport = Of<'RolloutReport'>;
/** Two answers to one call, for a person to choose between. */
export type ShadowPair = Of<'ShadowPair'>;
export type RolloutPoint = Of<'RolloutPoint'>;
export type AppliedDecision = Of<'AppliedDecision'>;

/** What an eval found. Once stored it holds nothing of any replayed run, so erasing a unit leaves it whole. */
export type EvalReport = Of<'EvalReport'>;
export type EvalVersion = Of<'EvalVersion'>;
export type EvalComparison = Of<'EvalComparison'>;
/** One row of an eval's data, with each version's answers and scores. */
export type EvalRow = Of<'EvalRow'>;
export type EvalScore = Of<'EvalScore'>;
export type EvalScorer = Of<'EvalScorer'>;
export type EvalAnswer = Of<'EvalAnswer'>;
export type EvalCall = Of<'EvalCall'>;
/** What `improve` is about to do, how far it has come, and what it found. */
export type ImprovePlan = Of<'ImprovePlan'>;
export type ImproveProgress = Of<'ImproveProgress'>;
export type ImproveResult = Of<'ImproveResult'>;
export type KeptAnswer = Of<'KeptAnswer'>;

/** A scorer of live runs, with its progress, its cost and its judge's agreement with reviewers. */
export type StoredScorer = Of<'StoredScorer'>;
export type Agreement = Of<'Agreement'>;
export type Queue = Of<'Queue'>;
export type QueueProgress = Of<'QueueProgress'>;
export type Job = Of<'Job'>;
export type JobResult = Of<'JobResult'>;
export type WorkerCall = Of<'WorkerCall'>;

/** One revision of a dataset. */
export type DatasetRevision = Of<'DatasetRevision'>;
/** One row of a dataset: a case from a file, or a copy of a run. */
export type DatasetRow = Of<'DatasetRow'>;
export type NewDatasetRow = Of<'NewDatasetRow'>;
/** What adding or removing rows did. */
export type DatasetChange = Of<'DatasetChange'>;

/** Each role may do all that the one before it may: `app`, `editor`, `admin`. */
export type Role = Of<'role'>;
/** What is known of a key. Its secret is not kept. */
export type AccessKey = Of<'AccessKey'>;
/** A key that was just made, with its secret, which is shown this once. */
export type NewKey = Of<'NewKey'>;
export type ConnectedProcess = Of<'ConnectedProcess'>;
/** What `cuecard.export` includes. */
export type ExportOptions = OptionsOf<Table['archive']['export']>;
/** What `cuecard.restore` added to each table. */
export type RestoreReport = Of<'RestoreReport'>;
export type RestoredTable = RestoreReport['tables'][number];
