export { SessionPage } from './session-page.js';
