// Replies are written to the socket directly: making a web `Response` costs more than all the rest of a request.
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Failure } from './errors.js';

export function sendJson(outgoing: ServerResponse, status: number, headers: OutgoingHttpHeaders, text: string): void {
  headers['content-type'] = 'application/json';
  headers['content-length'] = Buffer.byteLength(text);
  outgoing.writeHead(status, headers).end(text);
}

export function sendFailure(outgoing: ServerResponse, failure: Failure, headers: OutgoingHttpHeaders = {}): void {
  sendJson(outgoing, failure.status, { ...headers, ...failure.headers }, JSON.stringify({ error: failure.error }));
}
