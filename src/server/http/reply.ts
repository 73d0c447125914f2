import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { Http } from '../context.js';

/** Below this, packing takes longer than it saves. */
const PACK_FROM = 16 * 1024;

export const SECURITY_HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
};

/** A result as JSON, or 204 for none. */
export async function reply(http: Http, result: unknown): Promise<Response> {
  const { outgoing } = http.env;
  if (result === undefined) {
    outgoing.writeHead(204, SECURITY_HEADERS).end();
    return RESPONSE_ALREADY_SENT;
  }
  const json = JSON.stringify(result);
  if (json.length < PACK_FROM || !acceptsGzip(http)) sendJson(outgoing, 200, { ...SECURITY_HEADERS }, json);
  else sendJson(outgoing, 200, { ...SECURITY_HEADERS, 'content-encoding': 'gzip' }, await compress(json, 1));
  return RESPONSE_ALREADY_SENT;
}

/** Writes straight to the socket, since a web `Response` costs more than most requests do. It adds to `headers`. */
export function sendJson(
  outgoing: ServerResponse,
  status: number,
  headers: OutgoingHttpHeaders,
  body: string | Uint8Array,
): void {
  headers['content-type'] = 'application/json';
  headers['content-length'] = Buffer.byteLength(body);
  outgoing.writeHead(status, headers).end(body);
}

export function acceptsGzip({ env }: Http): boolean {
  return /\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))/.test(env.incoming.headers['accept-encoding'] ?? '');
}

export async function compress(content: string | Buffer, level: number): Promise<Uint8Array<ArrayBuffer>> {
  return promisify(gzip)(content, { level });
}
