// For Cuecard's other folders. What index.ts exports is public, as `cuecard/template`.

export { optionalNames } from './declarations.js';
export { isPromptValue } from './messages.js';
export { promptValue, standIn } from './prompt.js';
export { isMasked } from './trace.js';
