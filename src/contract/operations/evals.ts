import type { Operations } from '../operation.js';

export const evals = {
  /** With `prompt`, only evals that ran a version of it. */
  list: {
    route: 'GET /evals',
    role: 'editor',
    summary: 'List finished evals, newest first',
    input: (s) => ({ prompt: s.optionalText, ...s.paging }),
    output: (s) => s.page(s.EvalReport),
  },
  /** Throws `eval_not_found`. */
  get: {
    route: 'GET /evals/get',
    role: 'editor',
    summary: "Read an eval's scores and comparisons",
    args: ['id'],
    input: (s) => ({ id: s.storedText }),
    output: (s) => s.EvalReport,
  },
  /** In the data's order. With `flipped`, only rows on which the versions scored differently. */
  rows: {
    route: 'GET /evals/rows',
    role: 'editor',
    summary: "List an eval's rows, or only those on which the versions differ",
    args: ['id'],
    input: (s) => ({ id: s.storedText, flipped: s.flag.optional(), ...s.pagingBy(/^\d{1,9}$/) }),
    output: (s) => s.page(s.EvalRow),
  },
  remove: {
    route: 'POST /evals/remove',
    role: 'admin',
    summary: 'Delete an eval with its rows',
    args: ['id'],
    input: (s) => ({ id: s.storedText }),
  },
  addRows: {
    route: 'POST /evals/rows',
    role: 'editor',
    summary: 'Add up to 1,000 rows of an eval. They show once its report is saved, and never change after',
    args: ['id', 'rows'],
    input: (s) => ({ id: s.evalId, rows: s.listOf(s.EvalRow) }),
  },
  save: {
    route: 'POST /evals',
    role: 'editor',
    summary: 'Save the report of an eval that ran elsewhere',
    args: ['report'],
    input: (s) => ({ report: s.EvalReport.omit({ createdBy: true }), ...s.actor }),
    output: (s) => s.EvalReport,
  },
  keepAnswers: {
    route: 'POST /evals/answers',
    role: 'editor',
    summary: 'Keep up to 1,000 answers for a week, so that an interrupted eval need not pay for them again',
    args: ['answers'],
    input: (s) => ({ answers: s.listOf(s.KeptAnswer) }),
  },
  findAnswers: {
    route: 'POST /evals/answers/find',
    role: 'editor',
    summary: 'Find kept answers',
    args: ['keys'],
    input: (s) => ({ keys: s.listOf(s.storedText) }),
    output: (s) => s.array(s.KeptAnswer),
  },
  dropAnswers: {
    route: 'POST /evals/answers/drop',
    role: 'editor',
    summary: 'Drop kept answers',
    args: ['keys'],
    input: (s) => ({ keys: s.listOf(s.storedText) }),
  },
} as const satisfies Operations;
