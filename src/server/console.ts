import { randomBytes } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { getMimeType } from 'hono/utils/mime';
import { NotFoundError } from '../core/index.js';
import type { Http } from './context.js';
import { acceptsGzip, compress, SECURITY_HEADERS } from './http/index.js';

const TEXT = /^text\/|javascript|json|svg/;

/** Scripts come only from this server. A `<style>` needs the page's nonce, which the editor gives to its own. */
const policy = (nonce: string): string =>
  `default-src 'none'; script-src 'self'; style-src 'self' 'nonce-${nonce}'; img-src 'self' data: blob:; ` +
  "font-src 'self'; connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

/**
 * Serves the built console. A request can only pick from the folder's listing, so no path leads outside it.
 * Any path that is not a file is one of the console's views, and gets its page.
 */
export function serveConsole(directory: string): (http: Http) => Promise<Response> {
  let listing: Promise<Set<string>> | undefined;
  const packed = new Map<string, Promise<Uint8Array<ArrayBuffer>>>();

  async function page(http: Http): Promise<Response> {
    const nonce = randomBytes(16).toString('base64');
    const html = await readFile(join(directory, 'index.html'), 'utf8').catch(() => {
      throw new NotFoundError('console', 'The console has not been built. Run `npm run build`.');
    });
    const headers = { ...SECURITY_HEADERS, 'content-security-policy': policy(nonce) };
    return http.html(html.replaceAll('__CSP_NONCE__', nonce), 200, headers);
  }

  return async (http) => {
    const { path } = http.req;
    listing ??= listFiles(directory);
    // The bundler puts a hash of the content in each of these names.
    const isAsset = path.startsWith('/assets/');
    if (path === '/index.html' || !(await listing).has(path)) {
      if (isAsset) throw new NotFoundError('file', 'This file belongs to another version. Reload the page.');
      return page(http);
    }
    const type = getMimeType(path) ?? 'application/octet-stream';
    const headers = {
      ...SECURITY_HEADERS,
      'content-type': type,
      'cache-control': isAsset ? 'public, max-age=31536000, immutable' : 'no-cache',
      vary: 'accept-encoding',
    };
    const file = join(directory, path);
    if (!TEXT.test(type) || !acceptsGzip(http)) return http.body(await readFile(file), 200, headers);
    const body = packed.get(path) ?? readFile(file).then((bytes) => compress(bytes, 9));
    packed.set(path, body);
    return http.body(await body, 200, { ...headers, 'content-encoding': 'gzip' });
  };
}

async function listFiles(directory: string): Promise<Set<string>> {
  const names = await readdir(directory, { recursive: true }).catch(() => []);
  return new Set(names.filter((name) => getMimeType(name)).map((name) => `/${name.replaceAll(sep, '/')}`));
}
