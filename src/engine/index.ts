export type { Cuecard } from './cuecard.js';
export type { Metrics } from './feedback.js';
export { openCuecard } from './open-cuecard.js';
export type { CuecardOptions } from './options.js';
export type { RecordingCounts } from './recorder.js';
export type { AnyAgent, AnyTarget, OutputOf, StoredPrompts, VariablesOf } from './stored-prompts.js';
