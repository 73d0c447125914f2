export { allOrAbort } from './all-or-abort.js';
export { inRounds } from './in-rounds.js';
export { unlessAborted } from './unless-aborted.js';
export { within } from './within.js';
