import { z } from 'zod';
import { Message } from '../../record/schemas.js';
import { jsonObject, number, object, text } from './common.js';
import { StoredRun } from './runs.js';

export const SessionStep = object({
  /** Without its content. */
  run: StoredRun,
  /** What it was told that no earlier step shows, then its tool calls, their results and its answer. Null if not recorded. */
  turns: z.array(Message).nullable(),
  /** Those that differ from the last step of the same prompt. */
  variables: jsonObject,
});

export const SessionPage = object({
  /** One for each run, oldest first. */
  items: z.array(SessionStep),
  next: text.nullable(),
  /** Of the whole session. `cost` is in US dollars, without the `unpriced` runs, and null if every run is one. */
  total: z.object({ runs: number, cost: number.nullable(), unpriced: number }),
});
