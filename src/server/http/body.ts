import { bodyLimit } from 'hono/body-limit';
import { AbortedError, CuecardError, InputError, LimitError, messageOf } from '../../core/index.js';
import { checkJsonComplexity } from '../../files/index.js';
import type { Http } from '../context.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The body's JSON, whatever its content type. An empty body is `{}`. */
export async function readJsonBody(http: Http, maxSize: number): Promise<unknown> {
  // `bodyLimit` copies the request, which fails for the adapter's lightweight one unless it replaces the global class.
  const { url, method, headers, body } = http.req.raw;
  http.req.raw = new Request(url, { method, headers, body, duplex: 'half' });
  try {
    await bodyLimit({ maxSize, onError: () => Promise.reject(tooLarge(maxSize)) })(http, async () => {});
    return parseBody(new Uint8Array(await http.req.arrayBuffer()));
  } catch (error) {
    // Left unread, the rest would stall the connection, and a client that is still sending would never see the error.
    body?.pipeTo(new WritableStream()).catch(() => {});
    throw error instanceof CuecardError ? error : new AbortedError(error);
  }
}

/** The same for the gateway, without the cost of a web `Request`. */
export async function readJsonFromSocket(http: Http, maxBytes: number): Promise<unknown> {
  return parseBody(await readSocket(http, maxBytes));
}

function parseBody(bytes: Uint8Array): unknown {
  try {
    const text = utf8.decode(bytes);
    checkJsonComplexity(text, "The request's body");
    return bytes.length === 0 ? {} : JSON.parse(text);
  } catch (cause) {
    if (cause instanceof LimitError) throw cause;
    throw new InputError(`The request's body is not JSON in UTF-8: ${messageOf(cause)}`, { code: 'invalid_json' });
  }
}

function tooLarge(maxBytes: number): LimitError {
  return new LimitError(`The request's body is larger than ${maxBytes} bytes. Send less at a time.`);
}

function readSocket({ env: { incoming } }: Http, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = (): void => reject(tooLarge(maxBytes));
    if (Number(incoming.headers['content-length']) > maxBytes) return refuse();
    if (incoming.destroyed) return reject(new AbortedError());
    const chunks: Buffer[] = [];
    let size = 0;
    incoming.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxBytes) chunks.push(chunk);
      else if (size - chunk.length <= maxBytes) refuse();
    });
    incoming.on('end', () => resolve(Buffer.concat(chunks)));
    incoming.on('error', (cause) => reject(new AbortedError(cause)));
  });
}
