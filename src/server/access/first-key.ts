import type { Logger } from 'pino';
import type { Credentials } from '../../store/index.js';

/** A shorter secret might be guessed. */
export const STRONG_KEY_LENGTH = 24;
const LINK_MS = 3_600_000;

/** Makes an admin key if the store has none in use. The result has the secret, unless the operator chose it. */
export async function ensureFirstKey(
  credentials: Credentials,
  chosen: string | false | undefined,
  log: Logger,
): Promise<{ secret?: string } | undefined> {
  if (chosen === false) return undefined;
  const admin = await credentials.ensureAdmin(chosen);
  if (chosen && !(await credentials.findKey(chosen))) {
    log.warn(
      'CUECARD_ADMIN_KEY is not accepted: it was revoked, or the store had an admin key before it. ' +
        'Run `cuecard keys create` on the store itself for a new key.',
    );
  } else if (chosen && chosen.length < STRONG_KEY_LENGTH) {
    log.warn(`CUECARD_ADMIN_KEY is short enough to guess. Use at least ${STRONG_KEY_LENGTH} random characters.`);
  }
  if (!('secret' in admin)) return undefined;
  return admin.secret === chosen ? {} : { secret: admin.secret };
}

/** The token is in the fragment, which a browser sends to no server, so it reaches no proxy's log. */
export async function signInPath(credentials: Credentials): Promise<string> {
  return `/sign-in#token=${await credentials.issuePass('link', await credentials.ensureAdmin(), LINK_MS)}`;
}
