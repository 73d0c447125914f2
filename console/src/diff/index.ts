export { Changes } from './changes.js';
export { TextDiff } from './text-diff.js';
