export { findColumn, type Table, type TableRow } from './columns.js';
export { declarePrompts } from './declare.js';
export { type LintSources, lintPrompts } from './lint.js';
export { formatProblem, type Problem, type Rule } from './problem.js';
export { type PromptFiles, readPromptFiles, type StoredNames } from './read.js';
export { parseTable, readTable } from './table.js';
export { refuseTangledJson } from './tangled-json.js';
export { type FoundFile, findFiles, readTextFile } from './walk.js';
export { editedAgentFiles, writePromptFiles } from './write.js';
