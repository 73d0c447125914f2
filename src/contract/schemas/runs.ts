import { z } from 'zod';
import { parseJson } from '../../data/index.js';
import { areTags, type FeedbackRecord, TAGS_RULE, type Tags, UUID_V7 } from '../../record/index.js';
import { RunRecord } from '../../record/schemas.js';
import { RolloutState, RolloutStatus, rolloutSettings } from '../../rollout/schemas.js';
import {
  anything,
  documentedAs,
  idText,
  integerFrom,
  interval,
  listOf,
  number,
  object,
  optionalText,
  pagingBy,
  text,
  texts,
  time,
} from './common.js';
import { fields } from './parse.js';

const MAX_RECORDS = 100_000;
const CLOCK_SLACK_MS = 24 * 3_600_000;

/** Each record is checked when it is written, so that a bad one is rejected alone. */
export const RunBatch = fields({
  runs: listOf(documentedAs<RunRecord>('RunRecord'), MAX_RECORDS).default([]),
  feedback: listOf(documentedAs<FeedbackRecord>('FeedbackRecord'), MAX_RECORDS).default([]),
});

/** A record from the future would outlive pruning, and no later feedback could replace it. */
const createdAt = number.refine((at) => at < Date.now() + CLOCK_SLACK_MS, "is in the future. Check the sender's clock");

/** What a server checks of a record that it is sent. The store checks the rest, column by column. */
export const postedRun = RunRecord.pick({ repairs: true, content: true }).extend({ createdAt, usage: z.object({}) });
export const postedFeedback = z.object({ createdAt, comment: text.optional() });

const reviewState = z.enum(['pending', 'approved', 'corrected']);

export const StoredRun = object({
  ...RunRecord.shape,
  /** Each metric's latest value. */
  feedback: z.record(text, number),
  /** What came with those values: a user's comment, or a scorer's reason. */
  comments: z.record(text, text),
  /** Null when the run is neither waiting for a review nor has had one. */
  review: z
    .object({
      state: reviewState,
      correction: anything.optional(),
      reviewedAt: number.optional(),
      actor: text.optional(),
      note: text.optional(),
    })
    .nullable(),
  /** The columns that were shortened or cleaned to be stored. */
  altered: texts,
});

/** From `since` up to, but not including, `until`, in milliseconds since the epoch. */
export const timeRange = { since: time.optional(), until: time.optional() };

export const statsScope = {
  /** Default `production`. */
  environment: optionalText,
  ...timeRange,
};

/** Only this tenant's runs, as far as they are still stored. More than 20,000 in the range is a `LimitError`. */
export const statsTenant = idText.pipe(optionalText.unwrap()).optional();

/** In a URL they are JSON text. */
const tags = z.preprocess(
  (given: Tags) => (typeof given === 'string' ? (parseJson(given) ?? given) : given),
  z.custom<Tags>(areTags, `must be ${TAGS_RULE}`).meta({ type: 'string', description: 'A JSON object of tags.' }),
);

export const runFilter = {
  environment: optionalText,
  /** In any letter case. */
  tenant: idText.optional(),
  /** A run must have them all. */
  tags: tags.optional(),
  prompt: text.optional(),
  /** Words that the prompt's name must all contain, in any letter case. */
  promptSearch: optionalText,
  /** The last 8 characters of an id, as the console shows it. It is sought among the newest 200,000 runs. */
  shortId: text.regex(/^[\da-f]{8}$/).optional(),
  version: integerFrom(0).optional(),
  agent: text.optional(),
  outcome: RunRecord.shape.outcome.optional(),
  unit: idText.optional(),
  session: idText.optional(),
  source: RunRecord.shape.source.optional(),
  review: reviewState.optional(),
  /** A rollout's id. */
  rollout: text.optional(),
  /** Text in its input, history, variables or output, in any letter case. A page may then be short, or empty, and have a `next`. */
  search: optionalText,
  ...timeRange,
};
export const pagingByRunId = pagingBy(UUID_V7);

/** A mean or a rate over `n` runs, with its 95% interval. Null is "unknown". */
export const Measure = z.object({ n: number, estimate: number.nullable(), ...interval });

export const VersionStats = object({
  version: number,
  /** Live runs, not counting those that their caller aborted. */
  runs: number,
  aborted: number,
  /** Runs of a simulated model. They are in the other figures only if no version has a real run in the range. */
  simulated: number,
  /** Valid at the first try, with or without repairs. */
  valid: Measure,
  repaired: Measure,
  /** For each kind of repair, the number of runs that needed it. */
  repairKinds: z.record(text, number),
  failure: Measure,
  retries: Measure,
  latencyMs: Measure,
  inputTokens: Measure,
  outputTokens: Measure,
  /** US dollars a run. */
  cost: Measure,
  /** Sources are never mixed. */
  confidence: z.partialRecord(RunRecord.shape.confidenceSource.unwrap(), Measure),
  /** The share of runs with an ungrounded specific. Read it beside `specifics`: a vaguer prompt scores better. */
  ungrounded: Measure,
  specifics: Measure,
  /** The share of runs flagged for review. */
  review: Measure,
  /** The share of reviewed runs that were approved. */
  approved: Measure,
  feedback: z.record(text, Measure),
});

export const PromptStats = object({
  name: text,
  environment: text,
  /** The range covered: the one asked for, widened to whole hours. */
  since: number.nullable(),
  until: number.nullable(),
  /** Those with runs, in rising order. */
  versions: z.array(VersionStats),
});

/** `at` is the start of the step. */
export const SeriesPoint = VersionStats.extend({ at: number });

export const PromptHealth = object({
  name: text,
  runs: number,
  /** Rates and a mean; null without runs. */
  valid: number.nullable(),
  failure: number.nullable(),
  latencyMs: number.nullable(),
  /** Runs in each of the 24 hours, the present one last. */
  traffic: z.array(number),
});

export { RolloutState as rolloutState, RolloutStatus, rolloutSettings };
/** `arms` has each challenger minus the control, with its interval. */
export const RolloutPoint = z.object({
  at: number,
  units: number,
  arms: z.array(z.object({ version: number, difference: number.nullable(), ...interval })),
});

/** `history` is the primary metric over time, oldest first: at most 200 points, further apart as units accrue. */
export const RolloutReport = RolloutStatus.and(z.object({ history: z.array(RolloutPoint) }));

/** `state` is still `running` when a harmful challenger was dropped and others go on. */
export const AppliedDecision = z.object({ id: text, name: text, state: RolloutState, reason: text });
