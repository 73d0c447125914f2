import { sql } from 'kysely';
import { LOCK_TIMEOUT_MS } from '../backend.js';
import { dialectOf, type Queries } from '../query-builder.js';

/**
 * Held until the transaction ends by whoever changes feedback, reviews or anything derived from runs. With one lock
 * there is no order to get wrong, and of a run and its feedback that arrive together, the second always sees the first.
 * SQLite's write lock does the same already.
 */
export async function lockTotals(tx: Queries): Promise<void> {
  if (dialectOf(tx) === 'sqlite') return;
  // The server ends a holder that has frozen, rather than let it stop everyone's recording.
  const statements = `set local lock_timeout = ${LOCK_TIMEOUT_MS};
    set local idle_in_transaction_session_timeout = ${LOCK_TIMEOUT_MS};
    select pg_advisory_xact_lock('cuecard_run_totals'::regclass::oid::bigint)`;
  await sql.raw(statements).execute(tx);
}
