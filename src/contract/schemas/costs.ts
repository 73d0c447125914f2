import { z } from 'zod';
import { RunRecord } from '../../record/schemas.js';
import { flag, number, object, storedText, text } from './common.js';

const GROUPINGS = /^(prompt|version|model|agent|tenant|environment|day|tag:[^=,\s]{1,64})$/u;

export const costGrouping = storedText.regex(
  GROUPINGS,
  'must be prompt, version, model, agent, tenant, environment, day or tag:NAME',
);

export const CostTotal = object({
  runs: number,
  /** US dollars, without the `unpriced` runs. Null if every run is one. */
  cost: number.nullable(),
  /** The runs whose cost is not known: their model has no price, or no tokens were reported. */
  unpriced: number,
  /** The runs of a simulated model, which nobody was billed for. */
  simulated: number,
  inputTokens: number,
  outputTokens: number,
});

const key = text.nullable().optional();

export const CostRow = object({
  prompt: key,
  version: number.nullable().optional(),
  model: key,
  agent: key,
  tenant: key,
  environment: key,
  /** The value of the tag. */
  tag: key,
  /** A date in UTC, such as `2027-01-31`. */
  day: text.optional(),
  /** Marks the row of the tenants or values that were past the limit. */
  other: z.literal(true).optional(),
  ...CostTotal.shape,
});

export const CostReport = object({
  by: text,
  source: RunRecord.shape.source,
  /** The range covered: the one asked for, widened to whole hours. */
  since: number.nullable(),
  until: number.nullable(),
  /** The costliest first, or days in order. Each has the field that `by` names, which is null for runs with none. */
  rows: z.array(CostRow),
  /** The sum of the rows. */
  total: CostTotal,
  /** False if there were too many tenants or tags to keep apart, so that a named row may lack some of its runs. */
  complete: flag,
  /** The total of each source that has runs. */
  sources: z.array(z.object({ source: RunRecord.shape.source, ...CostTotal.shape })),
});
