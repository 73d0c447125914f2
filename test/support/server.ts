import { type Role, type RunningServer, type ServerOptions, startServer } from '../../src/server/index.js';
import { removeFile, storeFile } from './sqlite.js';

export interface ApiReply {
  status: number;
  headers: Headers;
  // biome-ignore lint/suspicious/noExplicitAny: tests read whatever JSON came back.
  body: any;
}

export interface TestServer extends RunningServer {
  /** Secrets. Each key is named after its role. */
  keys: Record<Role, string>;
  /** One request with a role's key, or with none. */
  api(role: Role | undefined, method: string, path: string, body?: unknown): Promise<ApiReply>;
}

/** A real server on a free loopback port, by default silent and on a new store. The caller closes it. */
export async function startTestServer(options: ServerOptions = {}): Promise<TestServer> {
  const admin = options.adminKey ?? 'an-admin-key-that-is-only-for-tests';
  const path = options.url || options.cuecard ? undefined : await storeFile();
  const server = await startServer({ url: path, port: 0, logLevel: 'silent', ...options, adminKey: admin });
  const make = async (role: Role) => (await server.cuecard.keys.create({ name: role, role })).secret;
  const keys = { admin, editor: await make('editor'), app: await make('app') };

  async function api(role: Role | undefined, method: string, path: string, body?: unknown): Promise<ApiReply> {
    const response = await fetch(server.url + path, {
      method,
      headers: role ? { authorization: `Bearer ${keys[role]}` } : {},
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const isJson = response.headers.get('content-type')?.match(/^application\/json\b/);
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    };
  }

  async function close(): Promise<void> {
    await server.close();
    if (path) removeFile(path);
  }
  return { ...server, keys, api, close };
}
