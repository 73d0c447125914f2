export { type CompiledPrompt, compilePrompt, compileUncached } from './compile.js';
export { type PromptDraft, toPromptContent } from './content.js';
export { changesOnlyModel, diffVersions, type FieldChange, firstModel } from './diff.js';
export { FieldError, type FieldPath, MalformedPromptError } from './errors.js';
export { kindOf } from './fields.js';
export { keepPromptComments, keepYamlComments } from './file/comments.js';
export { fromPicoschema } from './file/picoschema.js';
export {
  type FilePrompt,
  inspectPromptFile,
  MAX_FILE_LENGTH,
  type PromptFile,
  parsePromptFile,
  printPromptFile,
} from './file/prompt-file.js';
export { normalizeText, PromptFileError } from './file/source.js';
export { readYaml, writeYaml } from './file/yaml.js';
export { hashContent } from './hash.js';
export {
  checkLabel,
  checkName,
  checkReference,
  formatRef,
  isPartialName,
  looksLikeVersion,
  parseRef,
  versionNumber,
} from './names.js';
export {
  type OutdatedPartial,
  outdatedPartials,
  type PartialLookup,
  partialNames,
  pinPartials,
  variableUses,
} from './partials.js';
export { bindingRisks, outputRisks, promotionRisks, unknownCallerRisks } from './risks.js';
export { correctionIssues, exampleErrors, readExamples } from './schema.js';
export { readSignals, signalErrors } from './signals.js';
export { toStoredAgent } from './stored-agent.js';
export { isUnknownField, readVariables, variableShapes } from './variables.js';
export type * from './version.js';
