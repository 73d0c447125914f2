import { LimitError, messageOf } from '../../core/index.js';
import { halves } from '../halves.js';
import type { Rejection, RunBatch } from '../run-store.js';
import type { Connection } from './connection.js';
import { ENDPOINTS } from './endpoints.js';

const SILENCE_MS = 30_000;

/**
 * Posts a batch. One that is too large for the server or its proxy, or that holds a record which JSON cannot carry,
 * is halved until the record at fault stands alone. Sending a part twice is harmless.
 */
export async function sendRuns(connection: Connection, batch: RunBatch): Promise<{ rejected: Rejection[] }> {
  let json: string;
  try {
    json = JSON.stringify({ batch });
  } catch (error) {
    return sendInHalves(connection, batch, error);
  }
  try {
    return await connection.call(ENDPOINTS.runs.write, json, { silenceMs: SILENCE_MS });
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    return sendInHalves(connection, batch, error);
  }
}

async function sendInHalves(connection: Connection, batch: RunBatch, why: unknown): Promise<{ rejected: Rejection[] }> {
  const { runs, feedback } = batch;
  const count = runs.length + feedback.length;
  if (count <= 1) return { rejected: [{ id: String(runs[0]?.id ?? feedback[0]?.runId), reason: messageOf(why) }] };
  const rejected: Rejection[] = [];
  for (const half of halves(batch)) rejected.push(...(await sendRuns(connection, half)).rejected);
  return { rejected };
}
