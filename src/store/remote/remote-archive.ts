import { Readable } from 'node:stream';
import { messageOf, StoreError } from '../../core/index.js';
import type { ArchiveStore } from '../archive-store.js';
import type { Connection } from './connection.js';
import { ENDPOINTS, toFields } from './endpoints.js';

/** A server is silent while it restores, and a large archive takes long. */
const RESTORE_SILENCE_MS = 3_600_000;

export function createRemoteArchive(connection: Connection): ArchiveStore {
  const { export: download, restore: upload } = ENDPOINTS.archive;
  return {
    async *export(options) {
      const response = await connection.open(download, toFields(download, [options]));
      try {
        yield* response.setEncoding('utf8');
      } catch (cause) {
        const message = `The export from ${connection.address} broke off: ${messageOf(cause)}. Try again.`;
        throw new StoreError(message, { code: 'store_unreachable', retryable: true, cause });
      }
    },
    restore: async (archive, options) =>
      connection.call(upload, toFields(upload, [options]), {
        upload: Readable.from(archive),
        silenceMs: RESTORE_SILENCE_MS,
      }),
  };
}
