import pg from 'pg';
import { InputError } from '../../../core/index.js';

const CONNECT_TIMEOUT_MS = 10_000;

export interface PostgresAddress {
  config: pg.ClientConfig;
  /** Names the database without its credentials. */
  place: string;
  /** From `schema`, or else from `options`. Absent where the role's or the database's own applies. */
  searchPath?: string;
}

export function readPostgresUrl(text: string): PostgresAddress {
  // The driver also takes a user with no host, for a Unix socket, which is not a valid URL.
  const address = text.replace(/@\/(?=[^@]*$)/, '@localhost/');
  const url = URL.canParse(address) ? new URL(address) : undefined;
  // An unescaped delimiter in a password pushes the rest of it, and the `@`, out of the credentials.
  if (!url || `${url.pathname}${url.search.split('=')[0]}${url.hash}`.includes('@')) {
    throw new InputError('The Postgres URL is not valid. Percent-encode any of : / ? # @ in its user and password.');
  }
  const { schema, options = process.env.PGOPTIONS ?? '', connect_timeout } = Object.fromEntries(url.searchParams);
  return {
    place: `${url.host}${url.pathname}`,
    searchPath: schema ? pg.escapeIdentifier(schema) : searchPathIn(options),
    config: {
      connectionString: text,
      connectionTimeoutMillis: Number(connect_timeout) * 1000 || CONNECT_TIMEOUT_MS,
      fallback_application_name: 'cuecard',
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    },
  };
}

/** Postgres splits `options` at spaces, and a backslash escapes the next character. The last setting wins. */
function searchPathIn(options: string): string | undefined {
  const settings = [...options.matchAll(/(?:^|\s)(?:-c\s*|--)search[_-]path=((?:\\.|[^\s\\])*)/gi)];
  return settings.at(-1)?.[1]?.replace(/\\(.)/g, '$1');
}
