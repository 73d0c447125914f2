import { Readable } from 'node:stream';
import { InputError, messageOf, StoreError } from '../../core/index.js';
import type { ArchiveStore, ArchiveText } from '../archive-store.js';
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
        upload: Readable.from(piecesOf(archive)),
        silenceMs: RESTORE_SILENCE_MS,
      }),
  };
}

/** A failure to read must not be taken for the server's. */
async function* piecesOf(archive: ArchiveText): AsyncGenerator<string | Uint8Array> {
  try {
    yield* Readable.from(archive);
  } catch (cause) {
    throw new InputError(`The export could not be read: ${messageOf(cause)}`, { cause });
  }
}
