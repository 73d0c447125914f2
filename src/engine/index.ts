export type { Cuecard } from './cuecard.js';
export { withLatestVersions } from './latest-versions.js';
export { openCuecard } from './open-cuecard.js';
export type { CuecardOptions } from './options.js';
export type { Metrics } from './recording/feedback.js';
export type { RecordingCounts } from './recording/recorder.js';
export { renderAgain } from './render-again.js';
export type { AnyAgent, AnyTarget } from './stored-prompts.js';
