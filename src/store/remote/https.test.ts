import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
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
    await server.close();
    proxy.close();
  });
  const cacheDir = mkdtempSync(join(tmpdir(), 'cuecard-'));
  onTestFinished(() => rmSync(cacheDir, { recursive: true }));
  const url = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const open = () => openForTest(url, { key: server.keys.app, cacheDir, onError() {} });

  await expect(open()).rejects.toThrow(/self.signed certificate/);

  // Node reads the certificates that it trusts when it starts.
  writeFileSync(join(cacheDir, 'trusted.pem'), pem);
  const script = `import { openCuecard } from 'cuecard';
    const client = await openCuecard();
    await client.store.prompts.save({ name: 'grader', template: 'You grade.' });
    while (!client.catalog.prompts.has('grader')) await new Promise((resolve) => setTimeout(resolve, 10));
    console.log('followed');`;
  const trust = { NODE_EXTRA_CA_CERTS: join(cacheDir, 'trusted.pem') };
  const env = {
    ...process.env,
    ...trust,
    CUECARD_URL: url,
    CUECARD_KEY: server.keys.admin,
    CUECARD_CACHE_DIR: cacheDir,
  };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env });
  expect(stdout).toBe('followed\n');
});
