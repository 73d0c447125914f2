import type { CuecardOptions } from '../../src/index.js';
import { closing } from './closing.js';
import { openForTest } from './engines.js';
import { startOpenAi } from './providers/index.js';

type Reply = Awaited<ReturnType<Extract<Parameters<typeof startOpenAi>[0], (...args: never[]) => unknown>>>;

/** A loopback OpenAI server that answers from a call's system text and its last message. */
export function modelServer(answer: (system: string, last: string) => Reply | Promise<Reply>) {
  return closing(startOpenAi(({ messages }) => answer(messages[0]?.text ?? '', messages.at(-1)?.text ?? '')));
}

/** An engine on such a server, with these versions of the prompt `p`. */
export async function evalEngine(
  prompts: object[],
  answer: Parameters<typeof modelServer>[0],
  { url, ...options }: CuecardOptions & { url?: string } = {},
) {
  const server = await modelServer(answer);
  const providers = { openai: server.config };
  const cuecard = await openForTest(url, { model: 'openai/m', providers, maxRetries: 0, ...options });
  for (const prompt of prompts) await cuecard.prompts.save({ name: 'p', template: 'Answer.', ...prompt });
  return { cuecard, server };
}

/** Rows whose input is their number, and which all expect `yes`. */
export function numberedRows(count: number) {
  return Array.from({ length: count }, (_, index) => ({ input: String(index + 1), expected: 'yes' }));
}
