import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono, type Next } from 'hono';
import { except } from 'hono/combine';
import { NONCE, secureHeaders } from 'hono/secure-headers';
import { NotFoundError } from '../core/index.js';
import type { Http, ServerEnv } from './context.js';
import { SECURE_HEADERS } from './http/index.js';

/** Scripts come only from this server. A `<style>` needs the page's nonce, which the editor gives to its own. */
const pageHeaders = secureHeaders({
  ...SECURE_HEADERS,
  contentSecurityPolicy: {
    ...SECURE_HEADERS.contentSecurityPolicy,
    scriptSrc: ["'self'"],
    styleSrc: ["'self'", NONCE],
    imgSrc: ["'self'", 'data:', 'blob:'],
    fontSrc: ["'self'"],
    connectSrc: ["'self'"],
    manifestSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'self'"],
  },
});

/** Serves the built console. Any path that is not a file is one of the console's views, and gets its page. */
export function consoleRoutes(root: string): Hono<ServerEnv> {
  async function page(http: Http): Promise<Response> {
    const html = await readFile(join(root, 'index.html'), 'utf8').catch(() => {
      throw new NotFoundError('console', 'The console has not been built. Run `npm run build`.');
    });
    return http.html(html.replaceAll('__CSP_NONCE__', http.get('secureHeadersNonce') ?? ''));
  }

  const files = serveStatic({ root, onNotFound: (_, http) => refuseOldAsset(http) });
  return new Hono<ServerEnv>().get('*', cacheAssets, except(['/', '/index.html'], files), pageHeaders, page);
}

/** The bundler puts a hash of the content in each asset's name, so an asset never changes. */
async function cacheAssets(http: Http, next: Next): Promise<void> {
  await next();
  if (isAsset(http) && http.res.ok) http.res.headers.set('cache-control', 'public, max-age=31536000, immutable');
}

function refuseOldAsset(http: Http): void {
  if (isAsset(http)) throw new NotFoundError('file', 'This file belongs to another version. Reload the page.');
}

function isAsset({ req }: Http): boolean {
  return req.path.startsWith('/assets/');
}
