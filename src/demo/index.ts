export { fillDemo } from './fill.js';
export { STARTER, STARTER_FILES } from './starter.js';
export { type Scene, tour } from './tour.js';
