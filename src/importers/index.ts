export { type ImportOptions, importPrompts } from './import-prompts.js';
export { describeFailure, type ImportedPrompt, type ImportReport } from './report.js';
export type { ImportFailure, Skipped, SourceFile, SourceFormat } from './source.js';
