import { startServer } from '../../server/index.js';
import type { Cli } from '../cli.js';
import { facts } from '../output/table.js';
import { bold, cyan, indent, lines, paragraphs } from '../output/text.js';
import { stopSignal } from '../stop-signal.js';

export async function serve(cli: Cli, { port, host }: { port?: number; host?: string }): Promise<void> {
  const server = await startServer({ url: cli.url, port, host });
  cli.defer(() => server.close());
  const stopped = stopSignal();
  const { url, firstKey } = server;
  cli.result({ url, store: cli.storeName, firstKey }, () =>
    paragraphs(
      lines(
        [bold('Cuecard'), ` is serving ${cli.storeName} at `, cyan(url)],
        indent(
          facts([
            ['API', `${url}/api`],
            ['Gateway', `${url}/v1`],
          ]),
        ),
      ),
      firstKey &&
        lines(
          'This is the first start. What follows is shown only once.',
          indent(
            facts([
              ['Admin key', firstKey.secret],
              ['Sign in', cyan(firstKey.signInLink)],
            ]),
          ),
        ),
    ),
  );
  await stopped;
}
