// What the worker takes from evals. It is apart from index.ts, which loads with every program.
export { type Answers, makeCall } from './answer-cache.js';
export { answersAgree } from './match.js';
export { prepareScorer } from './scorers.js';
export { type PinnedVersion, pinVersion, prepareCall, prepareVersion } from './versions.js';
