import { AccessError } from '../../core/index.js';
import type { Http } from '../context.js';

/**
 * Refuses a request that a browser made for another site's page. Browsers say so themselves in `Sec-Fetch-Site`, which
 * no proxy affects; over plain HTTP they leave it out, and `Origin` is compared with the host. Programs send neither.
 */
export function refuseOtherOrigins({ env }: Http): void {
  const { origin, host, 'sec-fetch-site': site, 'x-forwarded-host': forwarded } = env.incoming.headers;
  if (site === 'same-origin' || site === 'none' || (site === undefined && origin === undefined)) return;
  if (site === undefined && origin && URL.canParse(origin)) {
    const ours = [host, String(forwarded ?? '').split(',')[0]];
    const theirs = new URL(origin).host;
    if (theirs && ours.some((name) => name?.trim().toLowerCase() === theirs)) return;
  }
  throw new AccessError('forbidden', 'Requests from pages of other origins are refused. Call the API from a server.');
}
