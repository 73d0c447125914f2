import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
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
  if (result === undefined) return http.body(null, 204, SECURITY_HEADERS);
  const json = JSON.stringify(result);
  const headers = { ...SECURITY_HEADERS, 'content-type': 'application/json' };
  if (json.length < PACK_FROM || !acceptsGzip(http)) return http.body(json, 200, headers);
  return http.body(await compress(json, 1), 200, { ...headers, 'content-encoding': 'gzip' });
}

export function acceptsGzip({ env }: Http): boolean {
  return /\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))/.test(env.incoming.headers['accept-encoding'] ?? '');
}

export async function compress(content: string | Buffer, level: number): Promise<Uint8Array<ArrayBuffer>> {
  return promisify(gzip)(content, { level });
}
