export { type CompiledPrompt, compilePrompt } from './compile.js';
export { type PromptDraft, toPromptContent } from './content.js';
export { diffVersions, type FieldChange } from './diff.js';
export { FieldError, type FieldPath, MalformedPromptError } from './errors.js';
export { exampleErrors, readExamples } from './examples.js';
export { kindOf, likelyMeant } from './fields.js';
export {
  type FilePrompt,
  inspectPromptFile,
  MAX_FILE_LENGTH,
  type PromptFile,
  type PromptFileOptions,
  parsePromptFile,
} from './file/parse.js';
export { fromPicoschema } from './file/picoschema.js';
export { printPromptFile } from './file/print.js';
export { PromptFileError } from './file/source.js';
export { readYaml, writeYaml } from './file/yaml.js';
export { hashContent } from './hash.js';
export { isUnknownField, variableShapes } from './input-schema.js';
export { checkLabel, checkName, isPartialName, looksLikeVersion } from './names.js';
export { type OutdatedPartial, outdatedPartials, type PartialLookup, partialNames, pinPartials } from './partials.js';
export { checkReference, formatRef, parseRef, versionNumber } from './reference.js';
export { type Promotion, type PromotionRisk, promotionRisks } from './risks.js';
export { toStoredAgent } from './stored-agent.js';
export { readVariables } from './variables.js';
export type * from './version.js';
