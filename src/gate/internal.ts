// For Cuecard's other folders. What index.ts exports is public, as `cuecard/gate`.

export { endOfBrackets, findCandidates } from './candidates.js';
export { gateForClientSchema } from './gate.js';
export { canonical } from './json.js';
export { createReasoningSplitter } from './reasoning.js';
export { allows, alternatives, type Shape, shapesOf } from './shape.js';
export { cpuMs } from './work-limit.js';
