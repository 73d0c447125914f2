export { EditorTab } from './editor-tab.js';
export { pinPartial, usePinning } from './pinning.js';
export { AnswerFormat } from './schema-form.js';
