import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, it, onTestFinished } from 'vitest';
import { startServer } from '../../src/server/index.js';
import { dropDatabase, freshDatabase, hasPostgres } from '../support/postgres.js';
import { CONSOLE_DIR, describeInBrowser, follow, press, sees, startConsole, visit } from './browser.js';

const SELF_SIGNED = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - -subj /CN=test';

/** Ends TLS, and gives each request to the next replica. */
async function startProxy(replicas: string[]): Promise<string> {
  const pem = execFileSync('openssl', SELF_SIGNED.split(' '), { stdio: 'pipe' });
  let turn = 0;
  const proxy = createServer({ key: pem, cert: pem }, (asked, answer) => {
    const replica = turn++ % replicas.length;
    const { host, ...rest } = asked.headers;
    const headers = { ...rest, 'x-forwarded-host': host, 'x-forwarded-proto': 'https' };
    // A replica may close an idle connection just as it is used again, so none is.
    const options = { method: asked.method, headers, agent: false };
    const forwarded = request(replicas[replica] + asked.url, options, (reply) => {
      // The browser may have left already.
      if (answer.destroyed) return reply.destroy();
      answer.writeHead(reply.statusCode, reply.headers).flushHeaders();
      pipeline(reply, answer, () => {});
    });
    forwarded.on('error', () => answer.destroy());
    asked.pipe(forwarded);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}

describeInBrowser('two replicas on Postgres, behind a TLS proxy', () => {
  it.skipIf(!hasPostgres())('share a sign-in, use a link once, and both refuse a revoked key', async () => {
    const url = await freshDatabase();
    onTestFinished(() => dropDatabase(url));
    const first = await startConsole({ url });
    const second = await startServer({ url, port: 0, logLevel: 'silent', consoleDir: CONSOLE_DIR });
    onTestFinished(() => second.close());
    await first.cuecard.prompts.save({ name: 'grader', template: 'Grade.' });
    const site = { ...first, url: await startProxy([first.url, second.url]) };
    const open = (path: string) => visit(site, { path, ignoreHTTPSErrors: true });

    const link = (await first.signInLink()).slice(first.url.length);
    const admin = await open(link);
    await sees(admin, 'grader');
    await sees(await open(link), 'This link has expired, or has been used already');

    const editor = await open('/prompt?name=grader');
    await editor.getByLabel('Your key').fill(first.keys.editor);
    await press(editor, 'Sign in');
    await sees(editor, 'v1 is live');
    const cookies = await editor.context().cookies();
    expect(cookies).toMatchObject([{ secure: true, httpOnly: true }]);
    const cookie = `${cookies[0].name}=${cookies[0].value}`;
    const statuses = () =>
      Promise.all(
        [first, second].map(async ({ url }) => (await fetch(`${url}/api/me`, { headers: { cookie } })).status),
      );
    expect(await statuses()).toEqual([200, 200]);

    // A change through either replica reaches the page, whichever one holds its event stream.
    for (const [index, { cuecard }] of [first, second].entries()) {
      const { version } = await cuecard.prompts.save({ name: 'grader', template: `Grade it, ${index}.` });
      await cuecard.prompts.promote('grader', version);
      await sees(editor, `v${version} is live`);
    }

    await follow(admin, 'Settings');
    await follow(admin, 'Keys');
    await press(admin, 'Revoke editor');
    await press(admin, 'Revoke the key');
    await sees(admin, 'Revoked “editor”');
    expect(await statuses()).toEqual([401, 401]);
    await sees(editor, 'Sign in to Cuecard');
    await editor.getByLabel('Your key').fill(first.keys.editor);
    await press(editor, 'Sign in');
    await editor.getByRole('alert').waitFor();
    expect(await editor.getByText('is live').count()).toBe(0);
  });
});
