/** Who has to act: the calling code, a stored prompt's author, the model or its provider, or the store's operator. */
export type Fault = 'caller' | 'prompt' | 'model' | 'store';

export interface ErrorFacts {
  code: string;
  fault: Fault;
  /** Whether the same call may succeed later. Decided once, where the error is made. */
  retryable?: boolean;
  cause?: unknown;
}

/**
 * The base of every error that Cuecard raises on purpose. The message names the cause and the next step;
 * programs read `code`, `fault` and the subclass's fields instead of parsing it.
 */
export class CuecardError extends Error {
  override readonly name: string = 'CuecardError';
  readonly code: string;
  readonly fault: Fault;
  readonly retryable: boolean;
  /** The record of the run that this error ended, if it ended one. */
  declare runId?: string;

  constructor(message: string, { code, fault, retryable = false, cause }: ErrorFacts) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.fault = fault;
    this.retryable = retryable;
  }
}

/** An argument, option or file is not what it has to be. */
export class InputError extends CuecardError {
  override readonly name: string = 'InputError';

  constructor(message: string, { code = 'invalid_input', cause }: { code?: string; cause?: unknown } = {}) {
    super(message, { code, fault: 'caller', cause });
  }
}

/** An input is past one of the stated limits of size, nesting or rate. */
export class LimitError extends CuecardError {
  override readonly name: string = 'LimitError';

  constructor(message: string) {
    super(message, { code: 'limit_exceeded', fault: 'caller' });
  }
}

/** What was asked for does not exist, or is inactive. The code is `<kind>_not_found`. */
export class NotFoundError extends CuecardError {
  override readonly name: string = 'NotFoundError';

  constructor(kind: string, message: string) {
    super(message, { code: `${kind}_not_found`, fault: 'caller' });
  }
}

/** The store's present state forbids a change: someone else came first, or a rule protects what is live. */
export class ConflictError extends CuecardError {
  override readonly name: string = 'ConflictError';

  constructor(message: string, { code = 'conflict' }: { code?: string } = {}) {
    super(message, { code, fault: 'caller' });
  }
}

/** The store could not be opened, reached, read or written. */
export class StoreError extends CuecardError {
  override readonly name: string = 'StoreError';

  constructor(message: string, { code = 'store_failed', retryable, cause }: Partial<Omit<ErrorFacts, 'fault'>> = {}) {
    super(message, { code, fault: 'store', retryable, cause });
  }
}

/** A server does not know the key, does not let its role do this, or has had too many requests from it. */
export class AccessError extends CuecardError {
  override readonly name: string = 'AccessError';

  constructor(code: 'unauthorized' | 'forbidden' | 'rate_limited', message: string) {
    super(message, { code, fault: 'caller', retryable: code === 'rate_limited' });
  }
}

/** The caller's signal fired, or the caller stopped reading a stream. */
export class AbortedError extends CuecardError {
  override readonly name: string = 'AbortError';

  constructor(cause?: unknown) {
    super('The call was aborted by its caller.', { code: 'aborted', fault: 'caller', cause });
  }
}

/**
 * For a tool to throw when its message is meant for the model. Of any other exception, the model and the store learn
 * only that the tool failed.
 *
 * @example
 * if (!order) throw new ToolError(`There is no order ${id}.`);
 */
export class ToolError extends CuecardError {
  override readonly name: string = 'ToolError';

  constructor(message: string, { cause }: { cause?: unknown } = {}) {
    super(message, { code: 'tool_failed', fault: 'caller', cause });
  }
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `CuecardError` that `check` throws, if any. Any other exception is a bug, and is thrown on. */
export function errorFrom(check: () => unknown): CuecardError | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    if (error instanceof CuecardError) return error;
    throw error;
  }
}
