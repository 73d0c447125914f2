import type { QueryResult } from 'kysely';
import pg from 'pg';
import type { StoreOptions } from '../../../contract/index.js';
import { messageOf, StoreError } from '../../../core/index.js';
import { objectOf } from '../../../data/index.js';
import type { Backend, SqlConnection, TransactionMode } from './backend.js';
import { listenForChanges } from './postgres-listener.js';
import { readPostgresUrl } from './postgres-url.js';

const POOL_SIZE = 10;
/** A connection that died silently would otherwise stall the catalog, or recording, until the kernel gave up on it. */
const ANSWER_TIMEOUT_MS = 60_000;

/**
 * A serverless process may be frozen at any moment, and nothing tells it which sockets died meanwhile. So a connection
 * that has been idle for long is not used again, any other has to answer its first statement quickly, and the server
 * ends a transaction whose process has gone quiet, with the locks that it holds.
 */
const SERVERLESS = {
  maxIdleMs: 30_000,
  firstAnswerMs: 1_000,
  appendTimeoutMs: 10_000,
  setting: 'set local idle_in_transaction_session_timeout = 5000',
};

const BEGIN: Record<TransactionMode, string> = {
  read: 'begin isolation level repeatable read read only',
  write: 'begin isolation level read committed',
  append: 'begin isolation level read committed',
};

/** Transient SQLSTATE classes: connection, deadlock, resources, lock timeout, shutdown, a standby in a failover. */
const TRANSIENT = /^(08|40|53|55P03|57|25006)/;
/** Those that blame a value: bad data, too large. */
const BAD_VALUE = /^(22|54)/;
/** Node's codes for a certificate that it does not accept. */
const BAD_CERTIFICATE = /CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE/;
const CHECK_VIOLATION = '23514';
const UNIQUE_VIOLATION = '23505';

export function openPostgres(url: string, { serverless, onError = () => {} }: StoreOptions): Backend {
  const { config, place, searchPath } = readPostgresUrl(url);
  // A pooler may give each transaction another session, and ignore what a connection asks for at its start. So every
  // statement runs in a transaction, which sets all that it relies on and leaves nothing behind.
  const settings = [
    "set local datestyle = 'ISO, YMD'",
    "set local timezone = 'UTC'",
    ...(searchPath === undefined ? [] : [`select set_config('search_path', ${pg.escapeLiteral(searchPath)}, true)`]),
    ...(serverless ? [SERVERLESS.setting] : []),
  ];
  const explain = (cause: unknown): StoreError => storeError(cause, place);
  const pool = new pg.Pool({
    ...config,
    max: POOL_SIZE,
    allowExitOnIdle: true,
    idleTimeoutMillis: serverless ? 0 : 30_000,
    types: valueParsers(),
  });
  // An idle connection that breaks is replaced on the next use, and a busy one fails its query. With no listener, either
  // event would end the process.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));

  const idleSince = new WeakMap<pg.PoolClient, number>();
  let lastLossAt = 0;
  if (serverless) pool.on('release', (_, client) => idleSince.set(client, Date.now()));

  // The driver throws at once, and does not reject, if it cannot read a certificate's file.
  const connectToPool = async (): Promise<pg.PoolClient> => pool.connect();

  async function checkOut(): Promise<pg.PoolClient> {
    for (;;) {
      const client = await connectToPool().catch((error) => Promise.reject(explain(error)));
      const since = idleSince.get(client);
      if (since === undefined || since > Math.max(Date.now() - SERVERLESS.maxIdleMs, lastLossAt)) return client;
      client.release(true);
    }
  }

  async function connect(mode: TransactionMode = 'write'): Promise<SqlConnection> {
    const appendTimeout = serverless ? SERVERLESS.appendTimeoutMs : ANSWER_TIMEOUT_MS;
    const timeout = mode === 'read' ? ANSWER_TIMEOUT_MS : mode === 'append' ? appendTimeout : undefined;
    const begin = [BEGIN[mode], ...settings].join('; ');
    for (let attempt = 0; ; attempt++) {
      const client = await checkOut();
      const connection = toConnection(client, explain, timeout);
      try {
        await connection.execute(begin, [], idleSince.has(client) ? SERVERLESS.firstAnswerMs : undefined);
        return connection;
      } catch (error) {
        // After a restart, every connection in the pool may be dead without having noticed.
        client.release(true);
        lastLossAt = Date.now();
        if (attempt === POOL_SIZE) throw error;
      }
    }
  }

  return {
    dialect: 'postgres',
    searchPath,
    connect,
    watch: (listener) => listenForChanges(config, listener, (error) => onError(explain(error))),
    close: () => pool.end(),
  };
}

interface TimedConnection extends SqlConnection {
  execute<Row>(text: string, parameters?: readonly unknown[], timeoutMs?: number): Promise<QueryResult<Row>>;
}

function toConnection(
  client: pg.PoolClient,
  explain: (cause: unknown) => StoreError,
  timeout?: number,
): TimedConnection {
  let lost: StoreError | undefined;
  return {
    async execute(text, parameters = [], timeoutMs = timeout) {
      if (lost) throw lost;
      try {
        const query = { text, values: [...parameters], query_timeout: timeoutMs };
        const { rows = [], rowCount } = await client.query(query);
        return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
      } catch (cause) {
        const error = explain(cause);
        if (error.code === 'store_unreachable') lost = error;
        throw error;
      }
    },
    release: () => client.release(lost),
  };
}

/** Values as SQLite gives them, set for this pool alone because the application may share the driver. */
function valueParsers(): pg.CustomTypesConfig {
  const { INT8, NUMERIC, JSON: JSON_TEXT, JSONB, TIMESTAMP, TIMESTAMPTZ } = pg.types.builtins;
  const parsers = new pg.TypeOverrides();
  for (const type of [INT8, NUMERIC]) parsers.setTypeParser(type, Number);
  for (const type of [JSON_TEXT, JSONB]) parsers.setTypeParser(type, String);
  parsers.setTypeParser(TIMESTAMPTZ, (text) => new Date(text).toJSON() ?? text);
  parsers.setTypeParser(TIMESTAMP, (text) => new Date(`${text}Z`).toJSON() ?? text);
  return parsers;
}

function storeError(cause: unknown, place: string): StoreError {
  const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  if (!(cause instanceof pg.DatabaseError) || /^(08|57P)/.test(cause.code ?? '')) {
    const message = `Postgres at ${place} cannot be reached: ${reason}. ${adviceFor(cause)}`;
    return new StoreError(message, { code: 'store_unreachable', retryable: true, cause });
  }
  const retryable = TRANSIENT.test(cause.code ?? '');
  const duplicate = cause.code === UNIQUE_VIOLATION ? ` ${cause.detail ?? ''}` : '';
  // A missing partition is a check violation too, but names no constraint, and an operator can fix it.
  const failedCheck = cause.code === CHECK_VIOLATION && cause.constraint !== undefined;
  const code = failedCheck || BAD_VALUE.test(cause.code ?? '') ? 'value_refused' : undefined;
  return new StoreError(`Postgres at ${place} refused: ${reason}.${duplicate}`, { code, retryable, cause });
}

function adviceFor(cause: unknown): string {
  if (BAD_CERTIFICATE.test(String(objectOf(cause).code))) {
    return (
      "Unlike psql, Cuecard verifies the server's certificate with sslmode=require too. Add sslrootcert=FILE with its " +
      "authority's certificate, and use a host that it names. To encrypt without verifying, use sslmode=no-verify."
    );
  }
  return /does not support SSL/.test(messageOf(cause))
    ? 'Turn on its ssl setting, or on a network that you trust use sslmode=disable.'
    : 'Check that it is running and the URL is right.';
}
