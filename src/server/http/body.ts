import { AbortedError, InputError, LimitError, messageOf } from '../../core/index.js';
import { refuseTangledJson } from '../../files/index.js';
import type { Http } from '../context.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The body's JSON, whatever its content type; an empty body is `{}`. It reads the socket itself, which is quickest. */
export async function readJson(http: Http, maxBytes: number): Promise<unknown> {
  const bytes = await readBody(http, maxBytes);
  try {
    const text = utf8.decode(bytes);
    refuseTangledJson(text, "The request's body");
    return bytes.length === 0 ? {} : JSON.parse(text);
  } catch (cause) {
    if (cause instanceof LimitError) throw cause;
    throw new InputError(`The request's body is not JSON in UTF-8: ${messageOf(cause)}`, { code: 'invalid_json' });
  }
}

function readBody({ env: { incoming } }: Http, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = (): void =>
      reject(new LimitError(`The request's body is larger than ${maxBytes} bytes. Send less at a time.`));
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
