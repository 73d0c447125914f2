import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { ConflictError, CuecardError, LimitError, NotFoundError } from '../../core/index.js';
import { ModelError } from '../../model/index.js';
import { describeError } from '../../store/index.js';
import type { Http } from '../context.js';

const STATUS_BY_CODE = new Map<string, ContentfulStatusCode>([
  ['unauthorized', 401],
  ['forbidden', 403],
  ['rate_limited', 429],
  ['model_rate_limited', 429],
  ['model_timeout', 504],
]);

export function statusOf(error: unknown): ContentfulStatusCode {
  if (!(error instanceof CuecardError)) return 500;
  const known = STATUS_BY_CODE.get(error.code);
  if (known) return known;
  if (error instanceof NotFoundError) return 404;
  if (error instanceof ConflictError) return 409;
  if (error instanceof LimitError) return 413;
  if (error instanceof ModelError || error.fault === 'model') return 502;
  if (error.fault === 'store') return error.retryable ? 503 : 500;
  return error.fault === 'prompt' ? 422 : 400;
}

/** What a caller may be told. An error that was not raised on purpose may say anything, so it goes only to the log. */
export function toCuecardError(error: unknown): CuecardError {
  if (error instanceof CuecardError) return error;
  return new CuecardError('The server failed. Its log has the cause.', { code: 'internal_error', fault: 'store' });
}

/** The headers that tell a client what to do about a status. */
export function adviceFor(status: number): Record<string, string> {
  if (status === 401) return { 'www-authenticate': 'Bearer' };
  return status === 429 || status === 503 ? { 'retry-after': '1' } : {};
}

/** Routes throw, and this writes the response. */
export function answerError(thrown: unknown, http: Http): Response {
  http.set('error', thrown);
  const status = statusOf(thrown);
  const error = describeError(toCuecardError(thrown));
  return http.json({ error }, status, adviceFor(status));
}

export function noSuchRoute({ req }: Http): never {
  throw new NotFoundError('route', `There is no route ${req.method} ${req.path}. /api/openapi.json lists the API's.`);
}
