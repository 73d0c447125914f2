import { CuecardError, messageOf } from '../core/index.js';

/** A fault that is no version's doing ended the eval early. It has the code of its `cause`. */
export class EvalStoppedError extends CuecardError {
  override readonly name: string = 'EvalStoppedError';
  /** How many calls had been scored, and of how many. */
  readonly done: number;
  readonly total: number;

  constructor(cause: unknown, { done, total }: { done: number; total: number }) {
    const { code, fault, retryable } =
      cause instanceof CuecardError ? cause : ({ code: 'unexpected', fault: 'caller', retryable: false } as const);
    const next = done > 0 ? ' Run it again to go on from there.' : '';
    super(`${messageOf(cause)}\nThe eval stopped after ${done} of ${total} calls.${next}`, {
      code,
      fault,
      retryable,
      cause,
    });
    this.done = done;
    this.total = total;
  }
}
