import { CuecardError, type Fault } from '../core/index.js';

/** A `CuecardError` as JSON, with the fields that its class adds. */
export interface WireError extends Record<string, unknown> {
  name: string;
  message: string;
  code: string;
  fault: Fault;
  retryable: boolean;
}

/** The cause and the stack are not enumerable, so they are left out. */
export function describeError(error: CuecardError): WireError {
  return { ...error, message: error.message };
}

/** Runs `work`, and puts `subject` before the message of any error that it throws. The error keeps its class and fields. */
export function about<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof CuecardError) error.message = `${subject}: ${error.message}`;
    throw error;
  }
}
