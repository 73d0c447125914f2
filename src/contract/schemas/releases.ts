import { z } from 'zod';
import { rolloutSettings } from '../../rollout/schemas.js';
import { flag, number, object, text, texts } from './common.js';
import { fields } from './parse.js';
import { StoredAgent } from './prompts.js';

export const pushRollout = z.union(
  [flag, fields(rolloutSettings)],
  'must be true, or some of { shadow, share, metric, guardrails, feedbackWindow, auto, maxUnits, maxDays }',
);

/** What a change does to one kind of call. */
export const SafetyFinding = object({
  /** `changed`: it gets another prompt or model. The last three refuse the change. */
  kind: z.enum(['unchanged', 'changed', 'new-shape', 'generic', 'fails']),
  /** Its agent or reference, scope and variables, in words. */
  caller: text,
  environment: text,
  /** Since it was first seen. */
  runs: number,
  lastSeen: number,
  /** `name@version`. Null for the generic prompt, or none. */
  before: text.nullable(),
  after: text.nullable(),
  reasons: texts,
});

export const SafetyReport = object({
  /** What was checked, and what was not. */
  summary: text,
  /** The kinds of call that were checked, and their runs. */
  callers: number,
  runs: number,
  /** The 100 most serious. */
  findings: z.array(SafetyFinding),
  /** A sentence each. With any, a change other than a rollback needs `force`. */
  risks: texts,
});

export const LabelChange = object({
  name: text,
  label: text,
  /** Null when the label was removed. */
  version: number.nullable(),
  /** What the label gave before. For `production` that is the live version, labelled or not. */
  previous: number.nullable(),
});
export const CheckedMove = LabelChange.extend({ safety: SafetyReport });
export const MovePreview = CheckedMove.extend({ endsRollout: flag });

/** The definition that the caller believes the label to give, or false for none. Any other is a `ConflictError`. */
export const expectedAgent = z.union([z.literal(false), StoredAgent], 'must be an agent, or false').optional();

/** A prompt that includes a partial, itself or through another. */
export const Includer = object({
  name: text,
  version: number,
  /** The version of the partial that it holds. */
  pinned: number,
  /** That text is not the partial's present one. */
  behind: flag,
  /** A later version of the prompt, which an update does not release. */
  newer: number.nullable(),
  /** Why an update leaves it behind. */
  held: text.nullable(),
});

export const PushResult = object({
  /** The id that `rollbackRelease` takes. Null after a dry run, and when there is nothing to undo. */
  release: text.nullable(),
  dryRun: flag,
  /** In the batch's order: `prompts`, then `imports`. */
  prompts: z.array(z.object({ name: text, version: number, hash: text, created: flag })),
  agents: z.array(z.object({ id: text, change: z.enum(['created', 'updated', 'unchanged', 'held']) })),
  labels: z.array(LabelChange),
  pruned: texts,
  /** The rollouts that it started, each by its challenger. */
  rollouts: z.array(z.object({ name: text, version: number })),
  /** What it did not release, so as not to end a rollout or undo a rollback. An agent or a retirement has no version. */
  held: z.array(z.object({ kind: z.enum(['prompt', 'agent']), name: text, version: number.nullable(), reason: text })),
  safety: SafetyReport,
});
