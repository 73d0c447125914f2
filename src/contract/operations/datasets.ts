import type { Operations } from '../operation.js';

/** As many as one eval can run. */
export const MAX_DATASET_ROWS = 500_000;

export const datasets = {
  list: {
    route: 'GET /datasets',
    role: 'editor',
    summary: 'List datasets by name, each at its newest revision',
    input: (s) => ({
      /** Only names that start with this, such as `grader/`. */
      prefix: s.optionalText,
      ...s.paging,
    }),
    output: (s) => s.page(s.DatasetRevision),
  },
  /** `name` may be `golden` or `golden@3`. Throws `dataset_not_found`. */
  get: {
    route: 'GET /datasets/get',
    role: 'editor',
    summary: 'Read one revision of a dataset, by default the newest',
    args: ['name'],
    input: (s) => ({ name: s.datasetRef }),
    output: (s) => s.DatasetRevision,
  },
  revisions: {
    route: 'GET /datasets/revisions',
    role: 'editor',
    summary: "List a dataset's revisions, newest first",
    args: ['name'],
    input: (s) => ({ name: s.datasetName, ...s.pagingBy(/^\d{1,9}$/) }),
    output: (s) => s.page(s.DatasetRevision),
  },
  /** In the order in which they were added. Name a revision, as in `golden@3`, and all pages are of the same one. */
  rows: {
    route: 'GET /datasets/rows',
    role: 'editor',
    summary: "List the rows of a dataset's revision",
    args: ['name'],
    input: (s) => ({
      name: s.datasetRef,
      /** Only rows whose input, variables or expected value hold this text, in any letter case. */
      search: s.optionalText,
      newestFirst: s.flag.optional(),
      ...s.pagingBy(/^\d{1,9}$/),
    }),
    output: (s) => s.page(s.DatasetRow),
  },
  /** What `add` calls once it has read the rows. */
  addRows: {
    route: 'POST /datasets/rows',
    role: 'editor',
    summary: 'Add rows that are in their stored form, as one revision',
    args: ['name', 'rows'],
    input: (s) => ({
      name: s.datasetName,
      rows: s.listOf(s.NewDatasetRow, MAX_DATASET_ROWS),
      /** The new revision has no other rows. */
      replace: s.flag.optional(),
      /** The ids of rows that these take the place of. Throws `row_not_found` if one has changed or gone. */
      insteadOf: s.listOf(s.text).optional(),
      /** The rows were just read from this store's runs. Leave out any whose run has been deleted since. */
      fromRuns: s.flag.optional(),
      ...s.authorship,
    }),
    output: (s) => s.DatasetChange,
    maxBody: 'batch',
  },
  /** Earlier revisions keep them. */
  removeRows: {
    route: 'POST /datasets/rows/remove',
    role: 'editor',
    summary: 'Make a revision without these rows',
    args: ['name', 'ids'],
    input: (s) => ({ name: s.datasetName, ids: s.listOf(s.text, MAX_DATASET_ROWS), ...s.authorship }),
    output: (s) => s.DatasetChange,
  },
  /** Later changes stay. Throws `conflict` if one of them touched the same rows. */
  revert: {
    route: 'POST /datasets/revert',
    role: 'editor',
    summary: 'Make a revision that takes back what an earlier one added and removed',
    args: ['name'],
    input: (s) => ({ name: s.datasetName, revision: s.integerFrom(1), ...s.authorship }),
    output: (s) => s.DatasetChange,
  },
  /** Its revisions' numbers are not used again. */
  remove: {
    route: 'POST /datasets/remove',
    role: 'admin',
    summary: 'Delete a dataset with all its revisions',
    args: ['name'],
    input: (s) => ({
      name: s.datasetName,
      /** If this is not its newest revision, this throws `conflict`. */
      expectedRevision: s.integerFrom(1).optional(),
    }),
    logged: true,
  },
} as const satisfies Operations;

/** These read and write files, so the engine does them with the operations above, and a server has its engine do them. */
export const datasetFiles = {
  addToDataset: {
    route: 'POST /datasets/add',
    role: 'editor',
    summary: 'Add rows, a file or recorded runs to a dataset, as one revision',
    input: (s) => ({
      name: s.datasetName,
      ...s.datasetSource,
      /** With `run`: the `reviewedAt` of the review that you saw, or 0 for none. If it has another, this throws `conflict`. */
      expectedReviewedAt: s.time.optional(),
      replace: s.flag.optional(),
      ...s.authorship,
    }),
    output: (s) => s.DatasetChange,
    maxBody: 'batch',
  },
  exportDataset: {
    route: 'GET /datasets/export',
    role: 'editor',
    summary: "Write a dataset's revision as a file that reads back the same",
    input: (s) => ({ name: s.datasetRef, format: s.oneOf(['jsonl', 'csv']).default('jsonl') }),
    output: (s) => s.object({ name: s.text, text: s.text, rowCount: s.number }),
  },
} as const satisfies Operations;
