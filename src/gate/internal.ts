// For Cuecard's other folders. What index.ts exports is public, as `cuecard/gate`.

export { endOfBrackets } from './candidates.js';
export { hasRefinement } from './coercion.js';
export { gateForClientSchema, PARSER_GATE, type ParserGateOption, unrefinedGate } from './gate.js';
export { afterLoneClosingTag, createReasoningFilter } from './reasoning.js';
export { allows, alternatives, type Shape, shapesOf } from './shape.js';
export { cpuMs } from './work-limit.js';
