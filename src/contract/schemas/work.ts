import { z } from 'zod';
import { Message, RunRecord } from '../../record/schemas.js';
import {
  anything,
  flag,
  interval,
  jsonObject,
  number,
  object,
  optionalText,
  storedText,
  text,
  texts,
} from './common.js';
import { fields } from './parse.js';
import { StoredRun } from './runs.js';

export const fraction = z.number('must be a fraction above 0 and at most 1, such as 0.1 for 10%').gt(0).max(1);

/** One kind of work on a sample of one prompt's live runs. */
export const Queue = object({
  id: text,
  kind: z.enum(['score', 'shadow']),
  prompt: text,
  name: text,
  /** The fraction of runs that get a job. */
  sample: number,
  /** What a worker of this kind needs to know. */
  settings: jsonObject,
  /** How often in a row its provider has been found down. */
  outages: number,
  /** No job is handed out before this time. */
  pausedUntil: number,
  /** Why a worker last left its jobs undone. */
  problem: text.nullable(),
});

/** A run that one worker holds. `attempts` includes this one, and leaves out those lost to an outage of all calls. */
export const Job = z.object({ run: StoredRun, lease: number, attempts: number });

export const ClaimedJobs = object({
  jobs: z.array(Job),
  /** With no jobs: whether to ask again soon, as when other workers hold them all. */
  askAgain: flag,
});

export const heldJob = { queue: storedText, runId: storedText, lease: z.int().min(1) };

/** A score, and the judge that gave it if a judge did. */
const jobScore = fields({ value: number.min(0).max(1), comment: text.optional(), judge: optionalText });

const pairedAnswer = fields({
  signals: fields({
    outcome: StoredRun.shape.outcome,
    aborted: flag,
    model: text.nullable().default(null),
    fellBack: flag,
    retries: number,
    latencyMs: number,
    cost: number.nullable().default(null),
    reviewReasons: texts.readonly(),
    ungrounded: number.nullable().default(null),
  }),
  scores: z.record(text, number.min(0).max(1)),
});

/** A shadow's figures for one call. `outputs` has the control's and the challenger's, if a person has to choose. */
const jobPair = fields({
  control: pairedAnswer,
  challenger: pairedAnswer,
  outputs: z.array(anything).length(2).optional(),
});

/** Two answers to one call. `input` is text, an object, a list of messages or null. */
export const ShadowPair = z.object({
  id: text,
  input: anything,
  history: z.array(Message),
  variables: jsonObject,
  a: anything,
  b: anything,
});

/** How a job ended. Each kind of work has a field for its result. */
export const JobResult = fields({
  outcome: z.enum(['done', 'skipped', 'failed']),
  /** A code, and never text of the run, since it is counted and outlives the run. */
  reason: text.regex(/^\w{1,64}$/).optional(),
  /** US dollars. Null when a model was called whose price is not known. */
  cost: number.min(0).nullish(),
  /** The calls that its claim counted, and that it did not need. */
  unusedCalls: z.int().min(0).optional(),
  score: jobScore.optional(),
  pair: jobPair.optional(),
});

const { source, prompt, model, simulated, usage } = RunRecord.shape;

/** A worker's model call, as the cost report needs it. No run is stored for it. */
export const WorkerCall = object({ source, prompt, model, simulated, usage, cost: number.min(0).nullable() });

const countsByReason = z.record(text, number);

export const QueueProgress = object({
  waiting: number,
  done: number,
  skipped: countsByReason,
  failed: countsByReason,
  /** Model calls in all, and in the present UTC day. */
  calls: number,
  callsToday: number,
  /** US dollars, without the `unpriced` jobs, whose model has no known price. */
  cost: number,
  unpriced: number,
  /** Why the waiting runs are not being done, if a worker has said so. */
  problem: text.nullable(),
});

/** Balanced accuracy: the mean of how well approved runs are passed and corrected ones are failed. Chance is 0.5. */
export const Agreement = z.object({
  approved: number,
  corrected: number,
  estimate: number.nullable(),
  ...interval,
  betterThanChance: flag,
});

export const expectedScorer = fields({ judge: optionalText, model: optionalText, sample: number.optional() });

export const StoredScorer = object({
  ...QueueProgress.shape,
  name: text,
  prompt: text,
  sample: number,
  /** The pinned judge, such as `judges/polite@2`. Null for a function. */
  judge: text.nullable(),
  model: text.nullable(),
  /** With reviewers, on runs that were picked at random. Null for a function. */
  agreement: Agreement.nullable(),
});
