import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import type { Logger } from 'pino';
import type { Cuecard } from '../engine/index.js';
import type { AccessKey } from '../store/index.js';
import type { Limits } from './limits.js';

/** What the parts of one server share. */
export interface Services {
  cuecard: Cuecard;
  log: Logger;
  limits: Limits;
  /** See `ServerOptions`. */
  sharedIds?: readonly string[];
  /** Fires when the server starts to close. */
  closing: AbortSignal;
}

/** The engine that serves a key: the server's own, unless the key was made with an environment. */
export function engineFor(cuecard: Cuecard, key: AccessKey | undefined): Cuecard {
  return key?.environment === undefined ? cuecard : cuecard.forEnvironment(key.environment);
}

export interface ServerEnv {
  Bindings: HttpBindings;
  Variables: {
    /** Set on every route that needs a key. */
    caller: AccessKey;
    /** What made the request fail, for the log. */
    error?: unknown;
    /** The request changes the store in someone's name. */
    isChange?: boolean;
  };
}

export type Http = Context<ServerEnv>;

export type HttpHandler = (http: Http) => Response | Promise<Response>;
