import { EventEmitter, once } from 'node:events';
import { Hono } from 'hono';
import { expect, it, onTestFinished } from 'vitest';
import { eventually } from '../../../test/support/eventually.js';
import { InputError } from '../../core/index.js';
import { listen } from '../listen.js';
import { answerError, responseDefaults, streamEvents, streamText } from './index.js';

async function serve(handler) {
  const app = new Hono().use(...responseDefaults).get('/', handler);
  const listener = await listen(app.onError(answerError).fetch, { host: '127.0.0.1', port: 0 });
  onTestFinished(() => listener.close(0));
  return listener.url;
}

async function* failingAfter(...items) {
  yield* items;
  throw new InputError('No good.');
}

it('answers a stream that fails at once with an HTTP error, and a later failure with an event', async () => {
  expect((await fetch(await serve((http) => streamEvents(http, failingAfter())))).status).toBe(400);
  const late = await fetch(await serve((http) => streamEvents(http, failingAfter({ type: 'start' }))));
  expect(await late.text()).toMatch(/^event: start\n.*\n\nevent: error\ndata: .*No good/);
});

it('breaks the connection when text fails part way, so that it cannot pass for the whole', async () => {
  const url = await serve((http) => streamText(http, failingAfter('one\n'), 'application/jsonl'));
  await expect(fetch(url).then((response) => response.text())).rejects.toThrow();
});

it.each(['before the first event', 'while it reads nothing'])(
  'stops the source if the client leaves %s',
  async (when) => {
    const progress = new EventEmitter();
    const source = { sent: 0, ended: false };
    async function* events(outgoing) {
      try {
        progress.emit('started');
        if (when === 'before the first event') await once(outgoing, 'close');
        for (; ; source.sent++) yield { type: 'text', text: 'x'.repeat(100_000) };
      } finally {
        source.ended = true;
      }
    }
    const url = await serve((http) => streamEvents(http, events(http.env.outgoing)));
    const client = new AbortController();
    const response = fetch(url, { signal: client.signal }).catch(() => {});
    await (when === 'before the first event' ? once(progress, 'started') : response);
    client.abort();
    await eventually(() => expect(source.ended).toBe(true));
    expect(source.sent).toBeLessThan(500);
  },
);
