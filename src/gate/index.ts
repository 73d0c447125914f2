export { createGate, type Gate, gateFor } from './gate.js';
export { GATE_LIMITS } from './limits.js';
export { orderKeys } from './order-keys.js';
export { createPartialReader, type DeepPartial, type PartialReader } from './partial-reader.js';
export {
  describeIssues,
  type FullGateResult,
  type GateResult,
  type Issue,
  type IssueKind,
  type Repair,
  type RepairKind,
} from './result.js';
export {
  type InferOutput,
  type JsonSchema,
  type Schema,
  SchemaError,
  toJsonSchema,
} from './schema.js';
export type { StandardSchema } from './standard-schema.js';
