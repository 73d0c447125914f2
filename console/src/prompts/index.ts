export { PromptsPage } from './prompts-page.js';
