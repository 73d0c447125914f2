// The routes that a remote store needs, where a server does more than call the library's method.
import { createReadStream } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { z } from 'zod';
import { PRODUCTION } from '../../catalog/index.js';
import { HEARTBEAT_MS, KEY_LEASE_MS, loadSchemas, type RejectedRecord } from '../../contract/index.js';
import { AbortedError, AccessError, LimitError, messageOf } from '../../core/index.js';
import { objectOf, stringOf } from '../../data/index.js';
import { type AccessKey, readUpdates } from '../../store/index.js';
import type { RequestContext, RouteHandlers } from './handler.js';

const MAX_ARCHIVE_BYTES = 16 * 1024 ** 3;

export const remoteStoreHandlers = {
  'GET /catalog': async ({ since, stamp }, { cuecard, caller }) => ({
    ...(await cuecard.store.catalog.changes(since, stamp)),
    environment: confinedTo(caller),
  }),
  'POST /catalog/updates': async (request, { cuecard, caller }) => ({
    ...(await readUpdates(cuecard.store.catalog, request)),
    environment: confinedTo(caller),
  }),
  'GET /catalog/events': (_, context) => catalogEvents(context),
  'POST /processes/report': (report, { cuecard, caller }) =>
    cuecard.store.processes.report({ ...report, key: caller.name }),
  'POST /processes/leave': ({ id }, { cuecard, caller }) => cuecard.store.processes.leave(id, { key: caller.name }),

  // Stores the records that have the right shape, and rejects each of the others alone.
  async 'POST /runs'({ batch }, { cuecard, caller }) {
    const { parse, postedRun, postedFeedback } = await loadSchemas();
    const malformed: RejectedRecord[] = [];
    const fits = (schema: z.ZodType, record: unknown): boolean => {
      try {
        return Boolean(parse(schema, record));
      } catch (error) {
        const { id, runId } = objectOf(record);
        malformed.push({ id: stringOf(id ?? runId) ?? '', reason: messageOf(error) });
        return false;
      }
    };
    const environment = confinedTo(caller);
    const confine = <T>(record: T): T => (environment ? { ...record, environment } : record);
    const { rejected } = await cuecard.runs.write({
      runs: batch.runs.filter((run) => fits(postedRun, run)).map(confine),
      feedback: batch.feedback.filter((item) => fits(postedFeedback, item)).map(confine),
    });
    return { rejected: [...malformed, ...rejected] };
  },

  async 'POST /runs/review'({ id, ...review }, { cuecard, caller }) {
    const environment = confinedTo(caller);
    if (environment && (await cuecard.runs.get(id)).environment !== environment) {
      throw new AccessError(
        'forbidden',
        `The key "${caller.name}" is for ${environment}, and may review only its runs.`,
      );
    }
    return cuecard.runs.review(id, review);
  },

  'POST /queues/claim'(claim, { cuecard, caller }) {
    requireProduction(caller);
    return cuecard.queues.claim(claim);
  },
  'POST /scorers/request-reviews'({ name, ...options }, { cuecard, caller }) {
    requireProduction(caller);
    return cuecard.scorers.requestReviews(name, options);
  },

  'GET /export': (options, { cuecard }) => cuecard.export(options),
  // A restore holds the store's locks, so it starts only once a client of any speed has sent everything.
  async 'POST /restore'({ archive, ...options }, { cuecard }) {
    const folder = await mkdtemp(join(tmpdir(), 'cuecard-restore-'));
    try {
      const file = join(folder, 'export.jsonl');
      await writeFile(file, limitSize(archive as AsyncIterable<Buffer>));
      return await cuecard.restore(createReadStream(file), options);
    } finally {
      await rm(folder, { recursive: true });
    }
  },
} satisfies RouteHandlers;

/** The environment that all of a key's runs, feedback and reviews belong to, whatever its client says. */
function confinedTo({ environment }: AccessKey): string | undefined {
  return environment === PRODUCTION ? undefined : environment;
}

/** Scorers work on production's runs, which another environment's key may not score or send to review. */
function requireProduction(caller: AccessKey): void {
  const environment = confinedTo(caller);
  if (!environment) return;
  throw new AccessError('forbidden', `The key "${caller.name}" is for ${environment}, and scorers are production's.`);
}

/**
 * An event for each new revision, and as a heartbeat. It ends when the client leaves or the server closes, and throws
 * once the caller's key is revoked.
 */
export async function* catalogEvents(context: RequestContext): AsyncGenerator<{ type: 'change'; revision: number }> {
  const { cuecard, auth, http, signal, closing } = context;
  let isDue = false;
  let resume = (): void => {};
  const wake = (): void => {
    isDue = true;
    resume();
  };
  const unwatch = cuecard.store.catalog.watch(() => void cuecard.refresh().then(wake, () => {}));
  const timer = setInterval(wake, 4 * KEY_LEASE_MS);
  for (const source of [signal, closing]) source.addEventListener('abort', wake);

  try {
    let sent: { stamp?: string; at: number } | undefined;
    while (!signal.aborted && !closing.aborted) {
      isDue = false;
      await auth.findKey(http);
      const { revision = 0, stamp } = cuecard.catalog;
      if (!sent || stamp !== sent.stamp || Date.now() - sent.at >= HEARTBEAT_MS) {
        sent = { stamp, at: Date.now() };
        yield { type: 'change', revision };
      }
      if (isDue) continue;
      await new Promise<void>((resolve) => {
        resume = resolve;
      });
    }
  } finally {
    unwatch();
    clearInterval(timer);
    for (const source of [signal, closing]) source.removeEventListener('abort', wake);
  }
}

async function* limitSize(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  try {
    for await (const chunk of body) {
      size += chunk.length;
      if (size > MAX_ARCHIVE_BYTES) break;
      yield chunk;
    }
  } catch (cause) {
    throw new AbortedError(cause);
  }
  if (size > MAX_ARCHIVE_BYTES)
    throw new LimitError('The export is over 16 GB. Restore it straight into the database.');
}
