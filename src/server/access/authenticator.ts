import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { AccessError, StoreError } from '../../core/index.js';
import type { AccessKey, Credentials } from '../../store/index.js';
import type { Http } from '../context.js';
import type { Limits } from '../limits.js';
import { STRONG_KEY_LENGTH } from './first-key.js';
import { KeyCache } from './key-cache.js';
import { limitRate, limitWrongKeys, type WrongKeyLimit } from './rate-limits.js';

const COOKIE = 'cuecard_session';
const SESSION_MS = 14 * 24 * 3_600_000;

/** Authenticates requests by a bearer key or a session cookie, and applies the rate limits. */
export class Authenticator {
  readonly #credentials: Credentials;
  readonly #keys: KeyCache;
  readonly #countRequest: (key: AccessKey) => void;
  readonly #wrongKeys: WrongKeyLimit;

  constructor(credentials: Credentials, limits: Limits) {
    this.#credentials = credentials;
    this.#keys = new KeyCache(credentials);
    this.#countRequest = limitRate(limits.requestsPerSecond);
    this.#wrongKeys = limitWrongKeys(limits.failedSignIns);
  }

  /** Sets the request's `caller`, or throws. */
  async authenticate(http: Http): Promise<AccessKey> {
    const caller = await this.findKey(http);
    http.set('caller', caller);
    this.#countRequest(caller);
    return caller;
  }

  /** The request's key, without counting a request. A long stream calls it again, to notice a revocation. */
  async findKey(http: Http): Promise<AccessKey> {
    const { authorization = '' } = http.env.incoming.headers;
    if (/^bearer /i.test(authorization)) {
      // Node reads a header as one character a byte.
      const secret = Buffer.from(authorization.slice(7), 'latin1').toString().trim();
      return this.#verify(http, secret);
    }
    const token = http.req.path.startsWith('/api/') && getCookie(http, COOKIE);
    if (!token) throw new AccessError('unauthorized', 'This needs a key. Send it as `Authorization: Bearer KEY`.');
    const key = await this.#credentials.findPass('session', token).catch(throwStoreUnreachable);
    if (!key) throw new AccessError('unauthorized', 'The session has ended. Sign in again.');
    return key;
  }

  /** Trades a key, or the token of a sign-in link, for a session cookie. */
  async signIn(http: Http, { key: secret, token = '' }: { key?: string; token?: string }): Promise<AccessKey> {
    const key =
      secret === undefined
        ? await this.#credentials.takePass('link', token).catch(throwStoreUnreachable)
        : await this.#verify(http, secret);
    if (!key) throw new AccessError('unauthorized', 'This link has been used, or has expired. Sign in with a key.');
    http.set('caller', key);
    this.#countRequest(key);
    const { origin, 'x-forwarded-proto': protocol } = http.env.incoming.headers;
    setCookie(http, COOKIE, await this.#credentials.issuePass('session', key, SESSION_MS), {
      httpOnly: true,
      sameSite: 'Strict',
      secure: String(origin ?? protocol).startsWith('https'),
      maxAge: SESSION_MS / 1000,
    });
    return key;
  }

  async signOut(http: Http): Promise<void> {
    const token = deleteCookie(http, COOKIE);
    if (token) await this.#credentials.takePass('session', token).catch(throwStoreUnreachable);
  }

  /**
   * Behind a proxy all callers share one address, so a guesser must not be able to lock the others out. A secret that
   * is too long to guess is therefore always let in; a short one is refused along with the guesses.
   */
  async #verify(http: Http, secret: string): Promise<AccessKey> {
    const address = http.env.incoming.socket.remoteAddress ?? '';
    const key = await this.#keys.find(secret).catch(throwStoreUnreachable);
    if (!key || secret.length < STRONG_KEY_LENGTH) this.#wrongKeys.check(address);
    if (key) return key;
    this.#wrongKeys.note(address, secret);
    throw new AccessError('unauthorized', 'The key is unknown or revoked. Ask an admin for a new one.');
  }
}

/** The caller is not authenticated yet, so the message says nothing about the database. */
function throwStoreUnreachable(cause: unknown): never {
  const message = 'The server cannot reach its store to check the key. Try again shortly.';
  throw new StoreError(message, { code: 'store_unreachable', retryable: true, cause });
}
