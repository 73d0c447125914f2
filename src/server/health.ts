import { within } from '../async/index.js';
import type { Http, Services } from './context.js';

const PATIENCE_MS = 2_000;

/** Ready means that the store answers. Probes that overlap share one read, and are told nothing of a fault's cause. */
export function readiness({ cuecard, closing }: Services): (http: Http) => Promise<Response> {
  return async (http) => {
    if (closing.aborted) return http.json({ status: 'closing' }, 503);
    const answers = await within(PATIENCE_MS, cuecard.refresh()).catch(() => false);
    return answers ? http.json({ status: 'ready' }) : http.json({ status: 'store unreachable' }, 503);
  };
}
