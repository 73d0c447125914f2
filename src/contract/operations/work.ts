import type { Operations } from '../operation.js';

export const scorers = {
  /** Scores production's runs from now on. It replaces the prompt's scorer of the same name. */
  save: {
    route: 'POST /scorers/save',
    role: 'admin',
    summary: "Score a sample of a prompt's live runs, with a judge or a function",
    input: (s) => ({
      /** The name of the feedback that it gives. Without a judge, also its function's name in the `scorers` option. */
      name: s.storedText,
      prompt: s.storedText,
      /** A stored prompt, such as `judges/polite` or `judges/polite@2`. The version that this gives now is kept. */
      judge: s.optionalText,
      /** The judge's model. Default: the judge's own, else the worker's. */
      model: s.optionalText,
      /** The fraction of runs. Default 1 for a function, 0.1 for a judge. */
      sample: s.fraction.optional(),
      /** The `judge`, `model` and `sample` that you saw, or `{}` for no scorer. If it has others, this throws `conflict`. */
      expected: s.expectedScorer.optional(),
      ...s.authorship,
    }),
    output: (s) => s.StoredScorer,
    readsRuns: true,
  },
  list: {
    route: 'GET /scorers',
    role: 'editor',
    summary: "List scorers, with their progress, their cost and each judge's agreement with reviewers",
    input: (s) => ({ prompt: s.optionalText, ...s.paging }),
    output: (s) => s.page(s.StoredScorer),
    readsRuns: true,
  },
  /** `prompt` is needed only if several have a scorer of this name. Throws `scorer_not_found`. */
  get: {
    route: 'GET /scorers/get',
    role: 'editor',
    summary: 'Read one scorer',
    args: ['name'],
    input: (s) => ({ name: s.storedText, prompt: s.optionalText }),
    output: (s) => s.StoredScorer,
    readsRuns: true,
  },
  remove: {
    route: 'POST /scorers/remove',
    role: 'admin',
    summary: 'Stop a scorer. The scores that it gave stay',
    args: ['name'],
    input: (s) => ({
      name: s.storedText,
      prompt: s.optionalText,
      expected: s.expectedScorer.optional(),
      ...s.authorship,
    }),
  },
  /** Of any reviewed run that its present judge scored. A score of 0.5 or more counts as a pass. */
  disagreements: {
    route: 'GET /scorers/disagreements',
    role: 'editor',
    summary:
      'List the runs that a judge failed and a reviewer approved, or passed and a reviewer corrected, newest first',
    args: ['name'],
    input: (s) => ({ name: s.storedText, prompt: s.optionalText, ...s.pagingByRunId }),
    output: (s) => s.page(s.StoredRun),
    readsRuns: true,
  },
  /** Gives the ids of the runs that were added to the review queue. */
  requestReviews: {
    route: 'POST /scorers/request-reviews',
    role: 'editor',
    summary: "Put runs that a judge has scored in the review queue, at random, to measure the judge's agreement",
    args: ['name'],
    input: (s) => ({ name: s.storedText, prompt: s.optionalText, count: s.integerFrom(1).max(500).default(50) }),
    output: (s) => s.object({ runs: s.texts }),
  },
} as const satisfies Operations;

export const queues = {
  pending: {
    route: 'GET /queues/pending',
    role: 'editor',
    summary: 'List the queues that have jobs',
    input: () => ({}),
    output: (s) => s.array(s.Queue),
    readsRuns: true,
  },
  claim: {
    route: 'POST /queues/claim',
    role: 'editor',
    summary: "Take a queue's oldest jobs. Each goes to another worker if its lease is not renewed in time",
    input: (s) => ({
      queue: s.storedText,
      /** The settings that the worker has read. If they have changed, it gets no job. */
      settings: s.jsonObject,
      limit: s.integerFrom(1).max(256).default(1),
      leaseMs: s.integerFrom(1).max(3_600_000).default(15_000),
      /** How many model calls one job makes, and how many all workers together may make in a UTC day. */
      calls: s.integerFrom(0),
      dailyCalls: s.integerFrom(0),
    }),
    output: (s) => s.ClaimedJobs,
  },
  renew: {
    route: 'POST /queues/renew',
    role: 'editor',
    summary: 'Hold jobs for longer',
    input: (s) => ({ jobs: s.listOf(s.fields(s.heldJob)), leaseMs: s.integerFrom(1).max(3_600_000) }),
  },
  finish: {
    route: 'POST /queues/finish',
    role: 'editor',
    summary: "Record a job's result, unless another worker has taken it over or its run is gone",
    input: (s) => ({
      ...s.heldJob,
      result: s.JobResult,
      /** The calls that this worker has made since it last finished a job. They are added to the cost report. */
      spent: s.listOf(s.WorkerCall).optional(),
    }),
    output: (s) => s.object({ recorded: s.flag }),
  },
  release: {
    route: 'POST /queues/release',
    role: 'editor',
    summary: 'Give a job back undone',
    input: (s) => ({
      ...s.heldJob,
      /** The calls that its claim counted, and that were not paid for. */
      calls: s.integerFrom(0),
      /** Set if its provider is down, which pauses the queue: the least wait, in milliseconds. */
      retryAfterMs: s.number.min(0).optional(),
    }),
  },
  report: {
    route: 'POST /queues/report',
    role: 'editor',
    summary: "Say why a worker cannot do a queue's jobs",
    input: (s) => ({ queue: s.storedText, problem: s.storedText }),
  },
} as const satisfies Operations;
