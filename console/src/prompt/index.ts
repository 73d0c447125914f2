export { PromptPage } from './prompt-page.js';
