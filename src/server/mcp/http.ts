// MCP at /mcp. There are no sessions: each request brings its key, and gets a server of its own.
import {
  createMcpHandler,
  type ServerEventBus,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { callOperation } from '../api/call-operation.js';
import type { ApiServices, RequestContext } from '../api/handler.js';
import { limitFields } from '../api/index.js';
import { catalogEvents } from '../api/remote-store.js';
import { engineFor, type Http } from '../context.js';
import { readJsonBody } from '../http/index.js';
import { type Connection, createMcpServer } from './create-server.js';
import { trackPrompts } from './prompts.js';

/** Answers a request whose key has been checked. */
export async function answerMcp(http: Http, services: ApiServices): Promise<Response> {
  const caller = http.get('caller');
  const ended = new AbortController();
  const { outgoing } = http.env;
  if (outgoing.destroyed) ended.abort();
  outgoing.once('close', () => ended.abort());
  const context = { ...services, cuecard: engineFor(services.cuecard, caller), http, caller, signal: ended.signal };

  const connection: Connection = {
    cuecard: context.cuecard,
    authenticate: async () => caller,
    call: async (operation, fields, signal) =>
      callOperation(operation, await limitFields(http, operation, fields), { ...context, signal }),
    onError: (error) => http.set('error', error),
  };
  const { url, method, headers } = http.req.raw;
  const request = new Request(url, { method, headers, signal: ended.signal });
  if (method === 'GET') return openNotifications(request, connection, context);

  // The SDK subscribes if the request is `subscriptions/listen`. Events come from the store, so nothing publishes.
  const bus: ServerEventBus = {
    publish() {},
    subscribe(listener) {
      void followPrompts(context, () => listener({ kind: 'prompts_list_changed' })).then(handler.close);
      return () => ended.abort();
    },
  };
  const handler = createMcpHandler(() => createMcpServer(connection), { bus, onerror: connection.onError });
  return handler.fetch(request, { parsedBody: await readJsonBody(http, services.limits.bodyBytes) });
}

/** Before the protocol's 2026 revision, a client listens with a GET, which `createMcpHandler` refuses. */
async function openNotifications(request: Request, connection: Connection, context: RequestContext): Promise<Response> {
  const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  const { server } = createMcpServer(connection);
  await server.connect(transport);
  const response = await transport.handleRequest(request);
  if (!response.ok) return response;

  const notify = (): void => void server.sendPromptListChanged().catch(connection.onError);
  // Such a client connects again by itself when a replica stops, and may have missed a change in between.
  notify();
  void followPrompts(context, notify).then(() => server.close());
  return response;
}

/** Resolves when the client leaves, its key is revoked or the server closes. */
async function followPrompts(context: RequestContext, onChange: () => void): Promise<void> {
  const hasChanged = trackPrompts(context.cuecard);
  try {
    for await (const _ of catalogEvents(context)) if (hasChanged()) onChange();
  } catch (error) {
    context.http.set('error', error);
  }
}
