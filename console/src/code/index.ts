export { JsonEditor } from './json-editor.js';
export { TemplateEditor } from './template-editor.js';
export { inspect } from './template-facts.js';
