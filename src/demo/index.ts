export { fillDemo } from './fill.js';
export { JUDGE_FILES } from './judges.js';
export { demoOptions } from './model.js';
export { STARTER, STARTER_FILES } from './starter.js';
export { type Scene, tour, tourOptions } from './tour.js';
