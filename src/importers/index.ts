export { type ImportOptions, importPrompts } from './import-prompts.js';
export {
  describeFailure,
  type ImportedPrompt,
  type ImportFailure,
  type ImportReport,
  type SourceFile,
} from './source.js';
