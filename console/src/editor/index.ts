export { EditorTab } from './editor-tab.js';
export { pinSharedText, usePinning } from './pinning.js';
