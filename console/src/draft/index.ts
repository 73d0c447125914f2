export { type Change, changesBetween } from './changes.js';
export { FIELD_NAMES, formOf, type PromptForm, readForm, sharedTextOf, type VariableRow } from './form.js';
export { leftBehind } from './left-behind.js';
export { type Clash, mergeForms } from './merge.js';
export type { Preference } from './merge-lines.js';
export { draftKey, drafts, useDraftedNames } from './shelf.js';
export { type Draft, startingVersion, useDraft } from './use-draft.js';
export { blankValue, ValueField } from './value-field.js';
export { fromValueText, readValueText, toValueText, type ValueText, valueProblem } from './value-text.js';
