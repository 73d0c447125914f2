// History is small and often wanted next, so its code comes with the page's.
export { HistoryTab } from '../history/index.js';
export { PromptPage } from './prompt-page.js';
