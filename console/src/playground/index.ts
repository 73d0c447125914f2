export { PlaygroundTab } from './playground-tab.js';
