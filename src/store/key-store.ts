import type { Authorship, Page, PageQuery } from './store.js';

/** Each role may do all that the one before it may: `app`, `editor`, `admin`. */
export type Role = 'app' | 'editor' | 'admin';

/** What is known of a key. Its secret is not kept. */
export interface AccessKey {
  id: string;
  /** What the change log calls it. No two keys in use share one. */
  name: string;
  role: Role;
  /** The secret's first characters, to tell keys apart. Empty when an operator chose the secret. */
  hint: string;
  /** ISO 8601. */
  createdAt: string;
  createdBy: string;
  revokedAt?: string;
  revokedBy?: string;
}

export interface NewKey extends AccessKey {
  /** Shown this once. */
  secret: string;
}

/** The keys that open a server. */
export interface KeyStore {
  create(key: { name: string; role: Role } & Pick<Authorship, 'actor'>): Promise<NewKey>;
  /** Newest first, revoked ones included. */
  list(query?: PageQuery): Promise<Page<AccessKey>>;
  /** Takes an id or a name. Once this resolves, every server refuses the key and its sessions. */
  revoke(id: string, by?: Pick<Authorship, 'actor'>): Promise<AccessKey>;
}

/** How long a server may trust a key without asking the store again. Revoking waits this out. */
export const KEY_LEASE_MS = 250;

/** A `session` is a browser's cookie. A `link` is traded for one, once. */
export type PassKind = 'session' | 'link';

/** What a server needs in order to know its callers. */
export interface Credentials {
  /** The key with this secret, unless it is revoked. */
  findKey(secret: string): Promise<AccessKey | undefined>;
  /**
   * The oldest admin key in use. If there is none it makes one, from `secret` unless that was revoked.
   * Of servers that start together, one makes it.
   */
  ensureAdmin(secret?: string): Promise<AccessKey | NewKey>;
  /** Makes a token that stands for a key until it expires or the key is revoked. */
  issuePass(kind: PassKind, key: AccessKey, lifeMs: number): Promise<string>;
  findPass(kind: PassKind, token: string): Promise<AccessKey | undefined>;
  /** Ends a pass. Of callers that race, one gets its key. */
  takePass(kind: PassKind, token: string): Promise<AccessKey | undefined>;
}
