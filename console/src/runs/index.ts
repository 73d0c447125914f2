export { ReviewPage } from './review-page.js';
export { RunPage } from './run-page.js';
export { RunsPage } from './runs-page.js';
export { promptOf } from './summary.js';
