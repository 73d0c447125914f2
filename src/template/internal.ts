// For Cuecard's other folders. What index.ts exports is public, as `cuecard/template`.

export { callableClass } from './callable-class.js';
export { isPromptValue, markLiteral } from './messages.js';
export { ROLES } from './parse-tag.js';
export { promptValue } from './prompt.js';
export { isMasked } from './trace.js';
export { declaredType, optionalNames } from './values.js';
