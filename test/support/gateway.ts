import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import type { ServerOptions } from '../../src/server/index.js';
import { startAnthropic, startGemini, startOpenAi } from './providers/index.js';
import type { Answer, Answers, ProviderCall, Wire } from './providers/loopback.js';
import { startTestServer } from './server.js';

export const VERDICT = {
  type: 'object',
  properties: { verdict: { enum: ['pass', 'fail'] } },
  required: ['verdict'],
  additionalProperties: false,
};

/** One that speaks both of OpenAI's protocols, one that speaks only Chat Completions, and one that speaks neither. */
export const UPSTREAMS = ['openai/gpt-5.6', 'compatible/llama', 'anthropic/claude-sonnet-4-6'];

/** A simulated model for clients to talk to. It uses a tool when it has one, and its JSON always needs repair. */
export function assistant({ messages, body }: ProviderCall): Answer {
  const [system = '', last] = [messages[0]?.text, messages.at(-1)];
  if (last?.text === 'Break') return { text: 'x'.repeat(200), fault: 'error' };
  if (messages.some(({ text }) => text.startsWith('Ramble'))) return { text: 'It depends.' };
  if (last?.role === 'tool') return { text: `It is ${last.text}` };
  if (body.tools?.length) return { toolCalls: [{ name: 'weather', arguments: { city: 'Oslo' } }] };
  return { text: system.includes('JSON Schema') ? "```json\n{verdict: 'pass'}\n```" : `${system} Good day!` };
}

/**
 * A real server in front of simulated providers, all closed when the test ends. The OpenAI one also serves
 * `compatible/`. Its store holds the prompts `greeter` (text, with an example) and `grader` (a schema).
 */
export async function startGateway(answers: Answers, options: ServerOptions & { lenient?: boolean } = {}) {
  const { lenient, ...serverOptions } = options;
  const [openai, anthropic, google] = await Promise.all([
    startOpenAi(answers, { lenient }),
    startAnthropic(answers),
    startGemini(answers),
  ]);
  const { config } = openai;
  const providers = {
    openai: config,
    compatible: config,
    ollama: config,
    anthropic: anthropic.config,
    google: google.config,
  };
  const server = await startTestServer({ providers, ...serverOptions });
  onTestFinished(async () => {
    await Promise.all([openai, anthropic, google].map((provider) => provider.close()));
    await server.close();
  });
  const { cuecard } = server;
  const model = options.model ? undefined : 'openai/gpt-5.6';
  const examples = [{ input: 'Hello', output: 'Good day' }];
  await cuecard.prompts.save({ name: 'greeter', template: 'You greet {{who}}.', examples, model });
  await cuecard.prompts.save({ name: 'grader', template: 'You grade.', output: VERDICT, model });

  /** One request under /v1 with the `app` key. A stream comes back as its parsed `frames`. */
  async function call(path: string, body?: unknown, init: RequestInit & { key?: string } = {}) {
    const response = await open(path, body, init);
    const text = await response.text();
    const streams = response.headers.get('content-type')?.startsWith('text/event-stream');
    const frames: Wire[] = [...text.matchAll(/^data: (\{.*)$/gm)].map(([, data = '']) => JSON.parse(data));
    return { status: response.status, headers: response.headers, text, frames, body: streams ? {} : JSON.parse(text) };
  }

  function open(path: string, body?: unknown, { key = server.keys.app, ...init }: RequestInit & { key?: string } = {}) {
    return fetch(`${server.url}/v1${path}`, {
      method: body === undefined ? 'GET' : 'POST',
      body: body === undefined ? undefined : JSON.stringify(body),
      ...init,
      headers: { authorization: `Bearer ${key}`, ...init.headers },
    });
  }

  return {
    server,
    cuecard,
    providers,
    openai,
    anthropic,
    google,
    call,
    open,
    baseURL: `${server.url}/v1`,
    apiKey: server.keys.app,
  };
}

/** The text that a reply or a stream of either protocol carries. */
export function textIn({ body, frames }: { body: Wire; frames: Wire[] }): string {
  const streamed = frames.map((frame) =>
    frame.type === 'response.output_text.delta' ? frame.delta : frame.choices?.[0]?.delta.content,
  );
  const parts = body.output?.flatMap((item: Wire) => item.content ?? []).map((part: Wire) => part.text);
  return (parts ?? [body.choices?.[0].message.content, ...streamed]).join('');
}

/** A hand-written upstream on loopback, closed when the test ends. Gives its base URL. */
export async function serveWith(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
