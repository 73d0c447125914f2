// What the worker and `improve` take from evals. It is apart from index.ts, which loads with every program.
export { AnswerCache, type Answers, batches, failure, makeCall } from './answer-cache.js';
export { readBoolean, readNumber, variablesOf } from './cells.js';
export { optionFor } from './differences.js';
export { answersAgree, expectedNotation } from './match.js';
export { checkCount, EVAL_LIMITS, type EvalSettings, readOptions, SCORER_KEYS } from './options.js';
export { isUnscored, summarise } from './report.js';
export { type EvalPlan, excuseTurnedAway, isFlipped, isTurnedAway, requireScores, runCalls } from './run-calls.js';
export { loadRows } from './run-eval.js';
export type { Scoring } from './scorer-types.js';
export { pinScorers, prepareScorer, prepareScorers } from './scorers.js';
export {
  type PinnedVersion,
  type PreparedCall,
  type PreparedVersion,
  pinVersion,
  prepareCall,
  prepareVersion,
} from './versions.js';
