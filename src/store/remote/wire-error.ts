import type { CuecardError, Fault } from '../../core/index.js';

/** A `CuecardError` as JSON, with the fields that its class adds. */
export interface WireError extends Record<string, unknown> {
  name: string;
  message: string;
  code: string;
  fault: Fault;
  retryable: boolean;
}

/** The cause and the stack are not enumerable, so they stay behind. */
export function describeError(error: CuecardError): WireError {
  return { ...error, message: error.message };
}
