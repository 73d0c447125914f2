import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type DestinationStream, type LevelWithSilent, levels } from 'pino';
import { checkOptions, InputError, refuseMisspelt } from '../core/index.js';
import { defined } from '../data/index.js';
import type { Cuecard, CuecardOptions } from '../engine/index.js';
import { DEFAULT_LIMITS, type Limits } from './limits.js';

/** Give an open `cuecard`, or a `url` and the options to open it with. A server closes only what it opened. */
export interface ServerOptions extends CuecardOptions {
  cuecard?: Cuecard;
  /** Default CUECARD_URL, else `./cuecard.db`. An older Postgres store is upgraded. */
  url?: string;
  /** Default 4983. With 0, any free one. */
  port?: number;
  /** Default `127.0.0.1`. */
  host?: string;
  /** The secret of the first admin key. Default CUECARD_ADMIN_KEY, else a random one. With `false`, none is made. */
  adminKey?: string | false;
  /** Where browsers reach the server, for sign-in links. Default CUECARD_PUBLIC_URL, else where it listens. */
  publicUrl?: string;
  /** Default CUECARD_LOG_LEVEL, else `info`. */
  logLevel?: LevelWithSilent;
  /** Default: standard error. */
  logStream?: DestinationStream;
  /**
   * The provider's files, vector stores and containers that every key may use. A name such as `file-*` shares all with
   * that prefix that no key's call made. Default CUECARD_SHARED_IDS, separated by commas.
   */
  sharedIds?: readonly string[];
  /** The built console. Default: the package's own. */
  consoleDir?: string;
  /** `requestsPerSecond` defaults to CUECARD_RATE_LIMIT. */
  limits?: Partial<Limits>;
}

export interface ServerSettings extends ServerOptions {
  port: number;
  host: string;
  consoleDir: string;
  limits: Limits;
}

const OWN_OPTIONS = [
  ...['cuecard', 'url', 'port', 'host', 'adminKey', 'publicUrl'],
  ...['logLevel', 'logStream', 'sharedIds', 'consoleDir', 'limits'],
];

/** The options with the environment's defaults filled in. */
export function readServerSettings(options: ServerOptions): ServerSettings {
  const env = (name: string): string | undefined => process.env[`CUECARD_${name}`] || undefined;
  refuseMisspelt(options, 'a server', OWN_OPTIONS);
  checkOptions(options.limits ?? {}, '`limits`', Object.keys(DEFAULT_LIMITS) as (keyof Limits)[]);
  const { port = 4983, logLevel = env('LOG_LEVEL') ?? 'info' } = options;
  if (!Number.isInteger(port) || port < 0 || port > 65_535) {
    throw new InputError(`The port must be a whole number from 0 to 65535, not ${port}.`);
  }
  const known = [...Object.keys(levels.values), 'silent'];
  if (!known.includes(logLevel)) throw new InputError(`The log level must be one of ${known.join(', ')}.`);

  const requestsPerSecond = Number(env('RATE_LIMIT') ?? DEFAULT_LIMITS.requestsPerSecond);
  const limits = { ...DEFAULT_LIMITS, requestsPerSecond, ...defined(options.limits ?? {}) };
  for (const [name, value] of Object.entries(limits)) {
    if (!(value > 0)) throw new InputError(`The limit ${name} must be a number above 0.`);
  }
  const { sharedIds = env('SHARED_IDS')?.match(/[^\s,]+/g) ?? [] } = options;
  if (!Array.isArray(sharedIds) || sharedIds.some((id) => typeof id !== 'string')) {
    throw new InputError("`sharedIds` must be a list of ids, such as ['vs_abc123'].");
  }
  return {
    ...options,
    sharedIds,
    port,
    limits,
    host: options.host || '127.0.0.1',
    logLevel: logLevel as LevelWithSilent,
    adminKey: options.adminKey === false ? false : (options.adminKey ?? env('ADMIN_KEY'))?.trim() || undefined,
    publicUrl: (options.publicUrl ?? env('PUBLIC_URL'))?.replace(/\/+$/, ''),
    consoleDir: options.consoleDir ?? installedConsole(),
  };
}

function installedConsole(): string {
  try {
    return join(createRequire(import.meta.url).resolve('cuecard/package.json'), '../dist/console');
  } catch {
    // A bundle has left the package behind. It serves the API, and the console only if that is copied here.
    return 'cuecard-console';
  }
}
