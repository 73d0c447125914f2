export { CostsPage } from './costs-page.js';
