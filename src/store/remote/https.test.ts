import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { globalAgent } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { expect, it, onTestFinished, vi } from 'vitest';
import { openForTest } from '../../../test/support/engines.js';
import { startTestServer } from '../../../test/support/server.js';

const SELF_SIGNED =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - -subj /CN=test -addext subjectAltName=IP:127.0.0.1';

it('follows a server through a TLS proxy, once its certificate is trusted', async () => {
  const server = await startTestServer();
  const pem = execFileSync('openssl', SELF_SIGNED.split(' '), { stdio: 'pipe' });
  const proxy = createServer({ key: pem, cert: pem }, (socket) =>
    pipeline(socket, connect(Number(new URL(server.url).port), '127.0.0.1'), socket, () => {}),
  );
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    globalAgent.options.ca = undefined;
    await server.close();
    proxy.close();
  });
  const cacheDir = mkdtempSync(join(tmpdir(), 'cuecard-'));
  onTestFinished(() => rmSync(cacheDir, { recursive: true }));
  const url = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const open = () => openForTest(url, { key: server.keys.app, cacheDir, onError() {} });

  await expect(open()).rejects.toThrow(/self.signed certificate/);

  globalAgent.options.ca = pem;
  const client = await open();
  await server.cuecard.prompts.save({ name: 'grader', template: 'You grade.' });
  await vi.waitFor(() => expect(client.catalog.prompts.has('grader')).toBe(true), 5_000);
});
