import { CuecardError, type ErrorFacts } from '../core/index.js';

export interface ModelErrorFacts extends Partial<ErrorFacts> {
  model: string;
  status?: number;
  providerCode?: string;
  providerMessage?: string;
  retryAfterMs?: number;
}

/** A model call failed. No message or field holds a provider's key. */
export class ModelError extends CuecardError {
  override readonly name: string = 'ModelError';
  readonly model: string;
  /** The provider's HTTP status, if it answered with one. */
  readonly status?: number;
  /** The provider's own name for the failure, such as `insufficient_quota`. */
  readonly providerCode?: string;
  /** What the provider said, with the parameter that it named. */
  readonly providerMessage?: string;
  /** How long the provider asked us to wait. */
  readonly retryAfterMs?: number;

  constructor(message: string, facts: ModelErrorFacts) {
    super(message, { ...facts, code: facts.code ?? 'model_failed', fault: facts.fault ?? 'model' });
    this.model = facts.model;
    this.status = facts.status;
    this.providerCode = facts.providerCode;
    this.providerMessage = facts.providerMessage;
    this.retryAfterMs = facts.retryAfterMs;
  }
}

/** A call ran past its `total` limit, or a stream was silent for its `idle` one. */
export class ModelTimeoutError extends ModelError {
  override readonly name: string = 'ModelTimeoutError';
  readonly limit: 'total' | 'idle';
  readonly timeoutMs: number;

  constructor(model: string, limit: 'total' | 'idle', timeoutMs: number) {
    const what = limit === 'total' ? 'did not finish within' : 'sent nothing for';
    super(`${model} timed out: it ${what} ${timeoutMs} ms. Try again, or raise timeoutMs.`, {
      model,
      code: 'model_timeout',
      retryable: true,
    });
    this.limit = limit;
    this.timeoutMs = timeoutMs;
  }
}

export function streamCutError(model: string): ModelError {
  const message = `The stream from ${model} ended before its reply was complete. Try again.`;
  return new ModelError(message, { model, code: 'model_stream_cut', retryable: true });
}

export function invalidReplyError(model: string): ModelError {
  const message = `${model} answered with something that is not a model's reply. Check the provider's base URL and status.`;
  return new ModelError(message, { model, code: 'model_reply_invalid' });
}

export function replyTooLargeError(model: string, limit: string): ModelError {
  const message = `The reply from ${model} is over the limit of ${limit}. Set maxOutputTokens to end it sooner.`;
  return new ModelError(message, { model, code: 'model_reply_too_large' });
}

export const OUTAGES: ReadonlySet<string> = new Set([
  ...['model_unreachable', 'model_unavailable', 'model_stream_cut', 'model_reply_invalid'],
  ...['model_rate_limited', 'model_quota_exhausted', 'model_timeout'],
]);

/** Whether a model is down, out of quota or too slow, so that another may do better. A wrong key or request is not. */
export function isOutage(error: unknown): error is ModelError {
  return error instanceof ModelError && OUTAGES.has(error.code);
}
