import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { OutputError, UnansweredError } from '../../agent/index.js';
import { CuecardError, InputError } from '../../core/index.js';
import { objectOf, stringOf } from '../../data/index.js';
import { describeIssues } from '../../gate/index.js';
import { ModelError } from '../../model/index.js';
import { adviceFor, sendJson, statusOf } from '../http/index.js';

/** The inside of OpenAI's error envelope. */
export interface OpenAiError {
  message: string;
  type: string;
  param: string | null;
  code: string | null;
}

/** A fault in one field of a request. */
export class RequestError extends InputError {
  readonly param: string;

  constructor(param: string, message: string, code = 'invalid_value') {
    super(message, { code });
    this.param = param;
  }
}

export function mistyped(param: string, expected: string): RequestError {
  return new RequestError(param, `\`${param}\` must be ${expected}.`, 'invalid_type');
}

export function untranslatable(param: string, what = `\`${param}\``): RequestError {
  const message = `${what} cannot be translated for this model, whose provider does not speak this route's protocol. Leave it out, or use an openai/ model.`;
  return new RequestError(param, message, 'unsupported_parameter');
}

export interface Failure {
  status: number;
  headers: Record<string, string>;
  error: OpenAiError;
}

/** Statuses that are about the request, and mean the same coming from us as from the provider. */
const RELAYED = [400, 404, 409, 413, 422, 429];

/** How to tell a client. The upstream's own error is relayed if it spoke the client's protocol. */
export function toFailure(thrown: unknown, passedThrough = false): Failure {
  const known = thrown instanceof CuecardError;
  // A call that ran out of time has been paid for, and would take as long again.
  const retry = known && thrown.retryable && thrown.code !== 'model_timeout';
  const status =
    thrown instanceof ModelError ? statusOfModel(thrown) : thrown instanceof UnansweredError ? 502 : statusOf(thrown);
  // Without this, SDKs repeat every 429 and 5xx twice, and a reply that failed the gate is paid for three times.
  const headers: Record<string, string> = { ...adviceFor(status), 'x-should-retry': String(retry) };
  if (thrown instanceof ModelError && thrown.retryAfterMs !== undefined) {
    headers['retry-after-ms'] = String(Math.ceil(thrown.retryAfterMs));
    headers['retry-after'] = String(Math.ceil(thrown.retryAfterMs / 1000));
  }
  const error: OpenAiError = {
    message: known ? thrown.message : 'The gateway failed unexpectedly. Its log has the cause.',
    type: status >= 500 ? 'server_error' : status === 429 ? 'rate_limit_error' : 'invalid_request_error',
    param: thrown instanceof RequestError ? thrown.param : null,
    code: known ? thrown.code : 'internal_error',
  };
  if (thrown instanceof OutputError) {
    error.message = `The model's output does not fit the schema:\n${describeIssues(thrown.issues)}\nThe run's record has its replies.`;
  }
  if (thrown instanceof ModelError && thrown.code === 'model_unauthorized') {
    error.message = `The provider of ${thrown.model} refused this server's own key. Your key is fine: tell the server's operator.`;
  }
  const said = passedThrough && RELAYED.includes(status) && thrown instanceof ModelError ? objectOf(thrown.cause) : {};
  const [message, type = error.type, param = null, code = null] = [said.message, said.type, said.param, said.code].map(
    stringOf,
  );
  // An error with a numeric code is not in OpenAI's form, and ours has its details.
  return {
    status,
    headers,
    error: message === undefined || typeof said.code === 'number' ? error : { message, type, param, code },
  };
}

export function sendFailure(outgoing: ServerResponse, failure: Failure, headers: OutgoingHttpHeaders = {}): void {
  sendJson(outgoing, failure.status, { ...headers, ...failure.headers }, JSON.stringify({ error: failure.error }));
}

function statusOfModel({ code, status }: ModelError): number {
  if (code === 'model_timeout') return 504;
  if (code === 'model_call_invalid') return 400;
  return code !== 'model_unauthorized' && status !== undefined && RELAYED.includes(status) ? status : 502;
}

/** Shorter keys are placeholders, such as "ollama", and a model may well write those. */
const MIN_SECRET_LENGTH = 12;

/** For what a provider answered with success. Only the key itself is masked: a model's words stay as they are. */
export function withoutKey(text: string, key: string | undefined): string {
  return key && key.length >= MIN_SECRET_LENGTH ? text.replaceAll(key, '[redacted]') : text;
}
