export { EditorTab } from './editor-tab.js';
