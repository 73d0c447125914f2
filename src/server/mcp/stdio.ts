import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Output, Route } from '../../contract/index.js';
import { CuecardError } from '../../core/index.js';
import type { Cuecard } from '../../engine/index.js';
import { ApiClient } from '../../store/internal.js';
import { callEngine } from '../api/call-operation.js';
import { type Connection, createMcpServer } from './create-server.js';
import { trackPrompts } from './prompts.js';

/** A server says nothing until an eval is over. The client can cancel it sooner. */
const TOOL_TIMEOUT_MS = 3_600_000;

export interface StdioOptions {
  stdin: Readable;
  stdout: Writable;
  /** The store's address, and its key if it is a server. */
  url: string;
  key?: string;
  /** Stops serving when it resolves. */
  stop: Promise<void>;
  /** Told of unexpected errors, whose messages the client is not given. */
  onError(error: unknown): void;
}

/** Serves MCP to the program at the other end of two streams, until it closes them. */
export async function serveMcpOnStdio(cuecard: Cuecard, options: StdioOptions): Promise<void> {
  const { stdin, stdout, url, key, stop, onError } = options;
  const connection: Connection = {
    cuecard,
    ...(cuecard.store.kind === 'remote' ? throughServer(new ApiClient(url, key)) : onStore(cuecard)),
    onError(error) {
      if (!(error instanceof CuecardError)) onError(error);
    },
  };

  function createServer(): ReturnType<typeof createMcpServer> {
    const mcp = createMcpServer(connection);
    const hasChanged = trackPrompts(cuecard);
    async function notify(): Promise<void> {
      await cuecard.refresh();
      if (mcp.isConnected() && hasChanged()) await mcp.server.sendPromptListChanged();
    }
    mcp.server.onclose = cuecard.store.catalog.watch(() => void notify().catch(connection.onError));
    return mcp;
  }

  const served = serveStdio(createServer, { transport: new StdioServerTransport(stdin, stdout), onerror: onError });
  // The transport pauses stdin when it gives up, as it does on a message that is too large.
  await Promise.race([stop, once(stdin, 'end'), once(stdin, 'pause')]).finally(() => served.close());
}

type Access = Pick<Connection, 'authenticate' | 'call'>;

/** The server does the work, with its own provider keys and the limits of the key's role. */
function throughServer(client: ApiClient): Access {
  return {
    authenticate: () => client.call<Output<'GET /me'>>('GET /me', {}),
    call: ({ route }, fields, signal) =>
      client.call(route as Route, fields, { signal, idleTimeoutMs: TOOL_TIMEOUT_MS }),
  };
}

function onStore(cuecard: Cuecard): Access {
  return {
    authenticate: async () => undefined,
    call: (operation, fields, signal) => callEngine(operation, fields, { cuecard, signal }),
  };
}
