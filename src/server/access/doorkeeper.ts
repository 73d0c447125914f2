import { generateCookie, getCookie } from 'hono/cookie';
import { AccessError, StoreError } from '../../core/index.js';
import type { AccessKey, Credentials } from '../../store/index.js';
import type { Http } from '../context.js';
import type { Limits } from '../limits.js';
import { STRONG_KEY_LENGTH } from './first-key.js';
import { Keyring } from './keyring.js';
import { type GuessLimit, limitGuesses, limitRate } from './throttles.js';

const COOKIE = 'cuecard_session';
const SESSION_MS = 14 * 24 * 3_600_000;

/** Knows who is calling, by a bearer key or a browser's session, and holds each caller to the limits. */
export class Doorkeeper {
  readonly #credentials: Credentials;
  readonly #keyring: Keyring;
  readonly #countRequest: (key: AccessKey) => void;
  readonly #guesses: GuessLimit;

  constructor(credentials: Credentials, limits: Limits) {
    this.#credentials = credentials;
    this.#keyring = new Keyring(credentials);
    this.#countRequest = limitRate(limits.requestsPerSecond);
    this.#guesses = limitGuesses(limits.failedSignIns);
  }

  /** Sets the request's `caller`, or throws. */
  async admit(http: Http): Promise<AccessKey> {
    const caller = await this.identify(http);
    http.set('caller', caller);
    this.#countRequest(caller);
    return caller;
  }

  /** Whose request this is, as of now. A long response asks again from time to time. */
  async identify(http: Http): Promise<AccessKey> {
    const { authorization = '' } = http.env.incoming.headers;
    if (/^bearer /i.test(authorization)) {
      // Node reads a header as one character a byte.
      const secret = Buffer.from(authorization.slice(7), 'latin1').toString().trim();
      return this.#verify(http, secret);
    }
    const token = http.req.path.startsWith('/api/') && getCookie(http, COOKIE);
    if (!token) throw new AccessError('unauthorized', 'This needs a key. Send it as `Authorization: Bearer KEY`.');
    const key = await this.#credentials.findPass('session', token).catch(cannotCheck);
    if (!key) throw new AccessError('unauthorized', 'The session has ended. Sign in again.');
    return key;
  }

  /** Trades a key, or the token of a sign-in link, for a session cookie. */
  async signIn(http: Http, { key: secret, token = '' }: { key?: string; token?: string }): Promise<AccessKey> {
    const key =
      secret === undefined
        ? await this.#credentials.takePass('link', token).catch(cannotCheck)
        : await this.#verify(http, secret);
    if (!key) throw new AccessError('unauthorized', 'This link has been used, or has expired. Sign in with a key.');
    http.set('caller', key);
    this.#countRequest(key);
    const { origin, 'x-forwarded-proto': protocol } = http.env.incoming.headers;
    const cookie = generateCookie(COOKIE, await this.#credentials.issuePass('session', key, SESSION_MS), {
      httpOnly: true,
      sameSite: 'Strict',
      secure: String(origin ?? protocol).startsWith('https'),
      maxAge: SESSION_MS / 1000,
    });
    http.env.outgoing.setHeader('set-cookie', cookie);
    return key;
  }

  async signOut(http: Http): Promise<void> {
    const token = getCookie(http, COOKIE);
    http.env.outgoing.setHeader('set-cookie', generateCookie(COOKIE, '', { maxAge: 0 }));
    if (token) await this.#credentials.takePass('session', token).catch(cannotCheck);
  }

  /**
   * Behind a proxy all callers share one address, so a guesser must not be able to lock the others out. A secret that
   * is too long to guess is therefore always let in; a short one is refused along with the guesses.
   */
  async #verify(http: Http, secret: string): Promise<AccessKey> {
    const address = http.env.incoming.socket.remoteAddress ?? '';
    const key = await this.#keyring.find(secret).catch(cannotCheck);
    if (!key || secret.length < STRONG_KEY_LENGTH) this.#guesses.check(address);
    if (key) return key;
    this.#guesses.note(address, secret);
    throw new AccessError('unauthorized', 'The key is unknown or revoked. Ask an admin for a new one.');
  }
}

/** The caller is not known yet, so is told nothing about the database. */
function cannotCheck(cause: unknown): never {
  const message = 'The server cannot reach its store to check the key. Try again shortly.';
  throw new StoreError(message, { code: 'store_unreachable', retryable: true, cause });
}
