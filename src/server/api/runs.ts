import { z } from 'zod';
import { ENDPOINTS } from '../../store/index.js';
import { renderAgain } from './render-again.js';
import { type Route, route, storeRoute } from './route.js';
import {
  FeedbackRecord,
  maybeAnything,
  maybeFlag,
  maybeNumber,
  maybeText,
  messages,
  note,
  number,
  numberOrNull,
  outcome,
  page,
  paging,
  RunRecord,
  reviewState,
  StoredRun,
  source,
  text,
  texts,
  VersionStats,
} from './shapes/index.js';
import { takeRuns } from './take-runs.js';

const range = { since: maybeNumber, until: maybeNumber };
const deleted = z.object({ runs: number });

export const runRoutes: Route[] = [
  storeRoute(ENDPOINTS.runs.write, {
    role: 'app',
    summary: 'Record runs and feedback. A record sent twice counts once, and a bad one is rejected alone',
    maxBody: 'batch',
    input: z.object({ batch: z.object({ runs: z.array(RunRecord), feedback: z.array(FeedbackRecord) }) }),
    output: z.object({ rejected: z.array(z.object({ id: text, reason: text })) }),
    operation: (cuecard) => (batch) => takeRuns(cuecard, batch),
  }),
  storeRoute(ENDPOINTS.runs.list, {
    role: 'editor',
    summary: 'List runs, newest first. With review=pending it is the review queue',
    input: z.object({
      prompt: maybeText,
      version: maybeNumber,
      agent: maybeText,
      outcome: outcome.optional(),
      unit: maybeText,
      session: maybeText,
      source: source.optional(),
      review: reviewState.optional(),
      rollout: maybeText,
      content: maybeFlag,
      ...range,
      ...paging,
    }),
    output: page(StoredRun),
    operation: ({ runs }) => runs.list,
  }),
  storeRoute(ENDPOINTS.runs.get, {
    role: 'editor',
    summary: 'Read one run',
    input: z.object({ id: text }),
    output: StoredRun,
    operation: ({ runs }) => runs.get,
  }),
  route({
    method: 'GET',
    path: '/runs/messages',
    role: 'editor',
    summary: "Render a run's messages again from its record",
    input: z.strictObject({ id: text }),
    output: z.object({ messages }),
    handle: async ({ id }, { cuecard }) => ({ messages: await renderAgain(cuecard, await cuecard.runs.get(id)) }),
  }),
  storeRoute(ENDPOINTS.runs.review, {
    role: 'editor',
    summary: 'Approve or correct a run',
    input: z.object({ id: text, verdict: z.enum(['approved', 'corrected']), correction: maybeAnything, ...note }),
    output: StoredRun,
    operation: ({ runs }) => runs.review,
  }),
  storeRoute(ENDPOINTS.runs.prune, {
    role: 'admin',
    summary: 'Delete the runs before a time',
    input: z.object({ before: number }),
    output: deleted,
    operation: ({ runs }) => runs.prune,
  }),
  storeRoute(ENDPOINTS.runs.erase, {
    role: 'admin',
    summary: "Delete all of one unit's runs",
    input: z.object({ unit: text }),
    output: deleted,
    operation: ({ runs }) => runs.erase,
  }),
  storeRoute(ENDPOINTS.runs.stats, {
    role: 'editor',
    summary: "Compare a prompt's versions on their live runs",
    input: z.object({ name: text, ...range }),
    output: z.object({ name: text, since: numberOrNull, until: numberOrNull, versions: z.array(VersionStats) }),
    operation: ({ runs }) => runs.stats,
  }),
  storeRoute(ENDPOINTS.runs.series, {
    role: 'editor',
    summary: 'The same over time',
    input: z.object({ name: text, step: z.enum(['hour', 'day']).optional(), ...range }),
    output: z.array(VersionStats.extend({ at: number })),
    operation: ({ runs }) => runs.series,
  }),
  storeRoute(ENDPOINTS.runs.health, {
    role: 'editor',
    summary: 'The last 24 hours of up to 1,000 prompts',
    input: z.object({ names: texts }),
    output: z.array(
      z.object({
        name: text,
        runs: number,
        valid: numberOrNull,
        failure: numberOrNull,
        latencyMs: numberOrNull,
        traffic: z.array(number),
      }),
    ),
    operation: ({ runs }) => runs.health,
  }),
];
