export { EvalPage } from './eval-page.js';
export { EvalRows } from './eval-rows.js';
export { EvalsPage } from './evals-page.js';
export { EvalsTab } from './evals-tab.js';
export { useScorerChoice } from './scorer-choice.js';
