export { EditorTab } from './editor-tab.js';
export { pinSharedText, usePinning } from './pinning.js';
export { AnswerFormat } from './schema-form.js';
