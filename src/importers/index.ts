export { type ImportOptions, importPrompts } from './import-prompts.js';
export type { ImportFailure, SourceFile } from './source.js';
export { describeFailure, type ImportedPrompt, type ImportReport } from './source.js';
