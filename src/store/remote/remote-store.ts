import { Readable } from 'node:stream';
import {
  type AnyHandler,
  type ArchiveText,
  mapOperations,
  type Operation,
  type RejectedRecord,
  type Route,
  type RunBatch,
  STORE_OPERATIONS,
  type StoreDriver,
  type StoreHandlers,
  type StoreOptions,
  writeInHalves,
} from '../../contract/index.js';
import { InputError, LimitError, messageOf } from '../../core/index.js';
import { ApiClient } from './client.js';
import { createRemoteFeed } from './feed.js';

const RUNS_TIMEOUT_MS = 30_000;
/** An engine asks as it opens, which a silent server must not hold up. */
const IDENTITY_TIMEOUT_MS = 5_000;
/** A server is silent while it works through an upload, and a large one takes long. */
const UPLOAD_TIMEOUT_MS = 3_600_000;

/** A Cuecard server as a store. Nothing is sent until it is used, so it opens while the server is down. */
export function openRemoteStore(url: string, options: StoreOptions): StoreDriver {
  const client = new ApiClient(url, options.key, options.serverless);
  const catalog = createRemoteFeed(client, options);
  const handlers = mapOperations<StoreHandlers>(STORE_OPERATIONS, (operation) => remoteHandler(client, operation));
  return {
    kind: 'remote',
    catalog,
    handlers: {
      ...handlers,
      runs: { ...handlers.runs, write: ({ batch }) => sendRuns(client, batch) },
      processes: {
        ...handlers.processes,
        identify: () => client.call('GET /identity', {}, { idleTimeoutMs: IDENTITY_TIMEOUT_MS }),
      },
    },
    close: () => catalog.close().then(() => client.close()),
  };
}

function remoteHandler(client: ApiClient, { upload, stream, ...operation }: Operation): AnyHandler {
  const route = operation.route as Route;
  if (stream) return (input) => client.stream(route, input);
  if (!upload) return (input) => client.call(route, input);
  return ({ [upload]: content, ...query }) =>
    client.call(route, query, {
      upload: Readable.from(piecesOf(content as ArchiveText)),
      idleTimeoutMs: UPLOAD_TIMEOUT_MS,
    });
}

/** A failure to read must not be taken for the server's. */
async function* piecesOf(content: ArchiveText): AsyncGenerator<string | Uint8Array> {
  try {
    yield* typeof content === 'string' || content instanceof Uint8Array ? [content] : content;
  } catch (cause) {
    throw new InputError(`The export could not be read: ${messageOf(cause)}`, { cause });
  }
}

/** A batch may be too large for the server or its proxy, or hold a record that JSON cannot carry. */
async function sendRuns(client: ApiClient, whole: RunBatch): Promise<{ rejected: RejectedRecord[] }> {
  const rejected = await writeInHalves(
    whole,
    (batch) => client.call('POST /runs', { batch }, { idleTimeoutMs: RUNS_TIMEOUT_MS }),
    (error) => error instanceof LimitError || error instanceof InputError,
  );
  return { rejected };
}
