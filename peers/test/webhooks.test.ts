import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { openCuecard } from 'cuecard';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test } from 'vitest';

const KEY = Buffer.alloc(32, 251).toString('base64');

test.each([`whsec_${KEY}`, KEY, '0123456789abcdef'.repeat(4)])(
  'standardwebhooks verifies the secret %s',
  async (secret) => {
    const receiver = createServer().listen(0, '127.0.0.1');
    await once(receiver, 'listening');
    const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
    const cuecard = await openCuecard(':memory:', { webhook: { url, secret } });
    onTestFinished(() => cuecard.close().then(() => void receiver.close()));
    const saved = cuecard.prompts.save({ name: 'p', template: 'Hi' });
    const [request, response] = await once(receiver, 'request');
    const body = await text(request);
    response.end();
    await saved;
    expect(new Webhook(secret).verify(body, request.headers)).toMatchObject({ type: 'release.promote' });
  },
);
