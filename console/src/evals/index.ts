export { EvalPage } from './eval-page.js';
export { EvalsPage } from './evals-page.js';
