import type { Operations } from '../operation.js';

export const runs = {
  /** Stores a batch in one transaction. It throws only when the store itself is in trouble. */
  write: {
    route: 'POST /runs',
    role: 'app',
    summary: 'Record runs and feedback. A record sent twice counts once, and a bad one is rejected alone',
    args: ['batch'],
    input: (s) => ({ batch: s.RunBatch }),
    output: (s) => s.object({ rejected: s.array(s.object({ id: s.text, reason: s.text })) }),
    maxBody: 'batch',
  },
  /** Throws `run_not_found`. */
  get: {
    route: 'GET /runs/get',
    role: 'editor',
    summary: 'Read one run',
    args: ['id'],
    input: (s) => ({ id: s.text }),
    output: (s) => s.StoredRun,
    readsRuns: true,
  },
  /** Newest first. With `content: false`, every run's `content` is null. With `review`, by default only production's. */
  list: {
    route: 'GET /runs',
    role: 'editor',
    summary: 'List runs, newest first. With review=pending it is the review queue',
    input: (s) => ({ ...s.runFilter, content: s.flag.default(true), ...s.pagingByRunId }),
    output: (s) => s.page(s.StoredRun),
    readsRuns: true,
  },
  /** Oldest first, with each turn once. Throws `session_not_found`. */
  session: {
    route: 'GET /runs/session',
    role: 'editor',
    summary: 'Read a session as the conversation that it was',
    args: ['id'],
    input: (s) => ({ id: s.idText, ...s.pagingByRunId }),
    output: (s) => s.SessionPage,
    readsRuns: true,
  },
  /** Of every environment, and pruned runs too. */
  costs: {
    route: 'GET /costs',
    role: 'editor',
    summary: 'Total what the calls cost',
    input: (s) => ({
      /** `prompt` (the default), `version`, `model`, `agent`, `tenant`, `environment`, `day` or `tag:NAME`. */
      by: s.costGrouping.default('prompt'),
      /** Whose calls the rows show. Default `live`. */
      source: s.RunRecord.shape.source.default('live'),
      prompt: s.optionalText,
      ...s.timeRange,
    }),
    output: (s) => s.CostReport,
    readsRuns: true,
  },
  /** Any run may be reviewed, flagged or not. A second review replaces the first, and `pending` takes it back. */
  review: {
    route: 'POST /runs/review',
    role: 'editor',
    summary: 'Approve or correct a run',
    args: ['id'],
    input: (s) => ({
      id: s.text,
      verdict: s.oneOf(['approved', 'corrected', 'pending']),
      /** The output that the run should have given. Required with `corrected`. */
      correction: s.anything.optional(),
      /** The `reviewedAt` of the review that you saw, or 0 for none. If the run has another, this throws `conflict`. */
      expectedReviewedAt: s.time.optional(),
      ...s.authorship,
    }),
    output: (s) => s.StoredRun,
    readsRuns: true,
  },
  /** Deletes older runs with their feedback and reviews. Statistics keep counting them. */
  prune: {
    route: 'POST /runs/prune',
    role: 'admin',
    summary: 'Delete the runs before a time',
    input: (s) => ({ before: s.time }),
    output: (s) => s.object({ runs: s.number }),
    readsRuns: true,
  },
  /** Deletes a unit's runs, feedback and reviews, and its part in rollouts. */
  erase: {
    route: 'POST /runs/erase',
    role: 'admin',
    summary: "Delete all of one unit's runs",
    input: (s) => ({ unit: s.idText.pipe(s.text.min(1)) }),
    output: (s) => s.object({ runs: s.number }),
  },
  stats: {
    route: 'GET /stats',
    role: 'editor',
    summary: "Compare a prompt's versions on their live runs",
    args: ['name'],
    input: (s) => ({ name: s.text, tenant: s.statsTenant, ...s.statsScope }),
    output: (s) => s.PromptStats,
    readsRuns: true,
  },
  /** Oldest first, leaving out steps without a run. Without `since`, the last 48 hours or 90 days. */
  series: {
    route: 'GET /stats/series',
    role: 'editor',
    summary: "Read a prompt's statistics over time, in at most 1,000 steps",
    args: ['name'],
    input: (s) => ({
      name: s.text,
      step: s.oneOf(['hour', 'day']).default('day'),
      /** Whose hours and days, such as `Asia/Kolkata`. Default UTC's, whole. */
      timeZone: s.optionalText,
      tenant: s.statsTenant,
      ...s.statsScope,
    }),
    output: (s) => s.array(s.SeriesPoint),
    readsRuns: true,
  },
  /** Without `since`, the last 24 hours. */
  generic: {
    route: 'GET /stats/generic',
    role: 'editor',
    summary: 'Count the calls that no stored prompt served, and that got the generic one',
    input: (s) => ({ tenant: s.statsTenant, ...s.statsScope }),
    output: (s) => s.object({ runs: s.number, agents: s.array(s.object({ id: s.text, runs: s.number })) }),
    readsRuns: true,
  },
  health: {
    route: 'POST /stats/health',
    role: 'editor',
    summary: 'Read the last 24 hours of up to 1,000 prompts, in the order asked',
    args: ['names'],
    input: (s) => ({ names: s.listOf(s.text), environment: s.statsScope.environment, tenant: s.statsTenant }),
    output: (s) => s.array(s.PromptHealth),
    readsRuns: true,
  },
  /** `production` comes first. The tenants are up to 1,000 of those with a prompt or recent calls, in lower case. */
  scopes: {
    route: 'GET /scopes',
    role: 'editor',
    summary: 'List the environments and tenants that are in use',
    input: () => ({}),
    output: (s) => s.object({ environments: s.texts, tenants: s.texts }),
    readsRuns: true,
  },
} as const satisfies Operations;

export const rollouts = {
  /** Refuses a challenger that would break its callers, unless forced. */
  start: {
    route: 'POST /rollouts/start',
    role: 'admin',
    summary: 'Start a rollout',
    args: ['name'],
    input: (s) => ({
      name: s.storedText,
      /** The challenger: `2`, `"v2"` or `"latest"`. Give this or `versions`. */
      version: s.selector.optional(),
      versions: s.listOf(s.selector).optional(),
      ...s.rolloutSettings,
      /** The live version that you saw. If another is live, this throws `conflict`. */
      expectedVersion: s.expectedVersion,
      /** Overrides the safety check. The log says so. */
      force: s.flag.optional(),
      ...s.authorship,
    }),
    output: (s) => s.RolloutReport,
    readsRuns: true,
    changesCatalog: true,
  },
  /** Throws `rollout_not_found`. */
  status: {
    route: 'GET /rollouts/status',
    role: 'editor',
    summary: "Read a prompt's running rollout, else its latest, or the one with this id",
    args: ['name'],
    input: (s) => ({ name: s.storedText, id: s.optionalText }),
    output: (s) => s.RolloutReport,
    readsRuns: true,
  },
  list: {
    route: 'GET /rollouts',
    role: 'editor',
    summary: 'List rollouts, newest first',
    input: (s) => ({ name: s.optionalText, state: s.rolloutState.optional(), ...s.pagingByNumber }),
    output: (s) => s.page(s.RolloutStatus),
  },
  /** With `id`, it is refused unless that rollout is the one running. So is `stop`. */
  share: {
    route: 'POST /rollouts/share',
    role: 'admin',
    summary: 'Set the fraction of units that the challengers get together',
    args: ['name', 'share'],
    input: (s) => ({ name: s.storedText, share: s.number, id: s.optionalText, ...s.authorship }),
    output: (s) => s.RolloutReport,
    readsRuns: true,
    changesCatalog: true,
  },
  stop: {
    route: 'POST /rollouts/stop',
    role: 'admin',
    summary: 'End a rollout and keep the control',
    args: ['name'],
    input: (s) => ({ name: s.storedText, id: s.optionalText, ...s.authorship }),
    output: (s) => s.RolloutReport,
    readsRuns: true,
    changesCatalog: true,
  },
  /** In a random order, and with nothing that tells which version gave `a` and which `b`. */
  pairs: {
    route: 'GET /rollouts/pairs',
    role: 'editor',
    summary: 'List the pairs of answers that differ, in a shadow whose metric is preference',
    args: ['name'],
    input: (s) => ({ name: s.storedText, limit: s.integerFrom(1).max(100).default(20) }),
    output: (s) => s.array(s.ShadowPair),
  },
  /** Applies the decision if this choice makes one due. Throws `pair_not_found` for a pair that has been judged. */
  prefer: {
    route: 'POST /rollouts/prefer',
    role: 'editor',
    summary: 'Pick the better answer of a pair',
    args: ['name', 'pair', 'choice'],
    input: (s) => ({ name: s.storedText, pair: s.storedText, choice: s.oneOf(['a', 'b', 'tie']) }),
    output: (s) => s.RolloutReport,
    changesCatalog: true,
  },
  /** Returns the decisions that this call made. Each is made once, however many processes ask. */
  decide: {
    route: 'POST /rollouts/decide',
    role: 'app',
    summary: 'Apply the decisions that are due, for these prompts or all. The server would soon do so by itself',
    args: ['names'],
    input: (s) => ({ names: s.listOf(s.text, 100_000).optional() }),
    output: (s) => s.array(s.AppliedDecision),
    readsRuns: true,
    changesCatalog: true,
  },
} as const satisfies Operations;
