import { inConsoleWords } from './messages.js';
import type { Attempt, Input, Output, Route } from './types.js';

/** An error as the server describes it. */
export interface ErrorFacts {
  code: string;
  message: string;
  variables?: string[];
  /** The partial that has no live version. */
  partial?: string;
  attempts?: Attempt[];
  runId?: string;
}

export class ApiError extends Error {
  /** 0 when the server did not answer. */
  readonly status: number;
  readonly facts: ErrorFacts;

  constructor(status: number, facts: ErrorFacts) {
    super(inConsoleWords(facts.message));
    this.status = status;
    this.facts = facts;
  }
}

export function hasCode(error: unknown, code: string): error is ApiError {
  return error instanceof ApiError && error.facts.code === code;
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

/** The network or the server failed, so the same request may work later. */
export function isOutage(error: Error | null): boolean {
  return error instanceof ApiError ? error.status === 0 || error.status >= 500 : error !== null;
}

export const UNREACHABLE: ErrorFacts = {
  code: 'unreachable',
  message: 'The server did not answer. Check your connection, then try again.',
};

export function queryString(fields: object): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== '');
  const texts = given.map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]);
  return given.length > 0 ? `?${new URLSearchParams(texts)}` : '';
}

/** Gives a response that succeeded, or throws an `ApiError`. */
export async function send(route: Route, input: object, signal?: AbortSignal): Promise<Response> {
  const [method, path] = route.split(' ');
  const sent =
    method === 'GET'
      ? fetch(`/api${path}${queryString(input)}`, { signal })
      : fetch(`/api${path}`, {
          method,
          signal,
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify(input),
        });
  const response = await sent.catch(() => {
    throw new ApiError(0, UNREACHABLE);
  });
  if (response.ok) return response;
  // A proxy in front of the server answers with a page of its own.
  const body: { error?: ErrorFacts } | undefined = await response.json().catch(() => undefined);
  throw new ApiError(response.status, body?.error ?? UNREACHABLE);
}

export async function request<R extends Route>(route: R, input: Input<R>, signal?: AbortSignal): Promise<Output<R>> {
  const response = await send(route, input, signal);
  return response.status === 204 ? (undefined as Output<R>) : response.json();
}
