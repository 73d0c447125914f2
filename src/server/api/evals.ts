import { z } from 'zod';
import { ENDPOINTS } from '../../store/index.js';
import { parse, type Route, storeRoute } from './route.js';
import { runEvalRoutes } from './run-eval.js';
import { EvalReport, EvalRow, KeptAnswer, maybeFlag, maybeText, page, paging, text, texts } from './shapes/index.js';

const role = 'editor';
const byId = z.object({ id: text });
const byKeys = z.object({ keys: texts });
const rows = z.array(EvalRow);
const report = EvalReport.omit({ createdBy: true });
const answers = z.array(KeptAnswer);

/** Others will read it as this shape. It is stored as it came, since a copy would drop a key named `__proto__`. */
function checked<Shape extends z.ZodType>(shape: Shape, value: unknown): z.output<Shape> {
  parse(shape, value);
  return value as z.output<Shape>;
}

export const evalRoutes: Route[] = [
  storeRoute(ENDPOINTS.evals.list, {
    role,
    summary: 'List finished evals, newest first',
    input: z.object({ prompt: maybeText, ...paging }),
    output: page(EvalReport),
    operation: (cuecard) => cuecard.evals.list,
  }),
  storeRoute(ENDPOINTS.evals.get, {
    role,
    summary: "Read an eval's scores and comparisons",
    input: byId,
    output: EvalReport,
    operation: (cuecard) => cuecard.evals.get,
  }),
  storeRoute(ENDPOINTS.evals.rows, {
    role,
    summary: "List an eval's rows, or only those on which the versions differ",
    input: byId.extend({ flipped: maybeFlag, ...paging }),
    output: page(EvalRow),
    operation: (cuecard) => cuecard.evals.rows,
  }),
  storeRoute(ENDPOINTS.evals.remove, {
    role: 'admin',
    summary: 'Delete an eval with its rows',
    input: byId,
    operation: (cuecard) => cuecard.evals.remove,
  }),
  ...runEvalRoutes,

  storeRoute(ENDPOINTS.evals.addRows, {
    role,
    summary: 'Add rows of an eval that ran elsewhere. They show once its report is saved',
    input: byId.extend({ rows }),
    operation: (cuecard) => (id, given) => cuecard.evals.addRows(id, checked(rows, given)),
  }),
  storeRoute(ENDPOINTS.evals.save, {
    role,
    summary: 'Save the report of an eval that ran elsewhere',
    input: z.object({ report }),
    output: EvalReport,
    operation: (cuecard) => (given, options) => cuecard.evals.save(parse(report, given), options),
  }),
  storeRoute(ENDPOINTS.evals.keepAnswers, {
    role,
    summary: 'Keep answers, so that an interrupted eval need not pay for them again',
    input: z.object({ answers }),
    operation: (cuecard) => (given) => cuecard.evals.keepAnswers(checked(answers, given)),
  }),
  storeRoute(ENDPOINTS.evals.findAnswers, {
    role,
    summary: 'Find kept answers',
    input: byKeys,
    output: answers,
    operation: (cuecard) => cuecard.evals.findAnswers,
  }),
  storeRoute(ENDPOINTS.evals.dropAnswers, {
    role,
    summary: 'Drop kept answers',
    input: byKeys,
    operation: (cuecard) => cuecard.evals.dropAnswers,
  }),
];
