import { fillDemo, type Scene, tour } from '../../demo/index.js';
import { type Cuecard, openCuecard } from '../../engine/index.js';
import type { Cli } from '../cli.js';
import { bold, cyan, dim, lines, paragraphs } from '../output/text.js';
import { describeEnding, describeOpening, describeScene } from '../output/tour.js';
import { stopSignal } from '../stop-signal.js';
import { UsageError } from '../usage-error.js';

interface DemoOptions {
  model?: string;
  serve?: boolean;
  port?: number;
}

export async function demo(cli: Cli, { model, serve, port }: DemoOptions): Promise<void> {
  if (port !== undefined && !serve) throw new UsageError('--port goes with --serve.');
  // A real project's settings must not apply: its webhook, above all, must not hear of simulated releases.
  for (const name of ['WEBHOOK_URL', 'LABEL', 'CAPTURE', 'ADMIN_KEY']) delete process.env[`CUECARD_${name}`];
  const cuecard = await openCuecard(':memory:', { model: model ?? 'simulated' });
  cli.defer(() => cuecard.close());
  // A wrong name or a missing key is told before the story begins.
  if (model) await cuecard.models.get(model);
  return serve ? serveDemo(cli, cuecard, port) : tell(cli, cuecard, model === 'simulated' ? undefined : model);
}

async function tell(cli: Cli, cuecard: Cuecard, model: string | undefined): Promise<void> {
  const scenes: Scene[] = [];
  if (!cli.json) cli.print(describeOpening(model));
  for await (const scene of tour(cuecard, model)) {
    scenes.push(scene);
    if (!cli.json) cli.print('\n', describeScene(scene, scenes.length));
  }
  cli.result({ scenes }, () => ['\n', describeEnding()]);
}

async function serveDemo(cli: Cli, cuecard: Cuecard, port: number | undefined): Promise<void> {
  const { startServer } = await import('../../server/index.js');
  cli.note(dim('Simulating two weeks of traffic…'));
  await fillDemo(cuecard);
  const server = await startServer({ cuecard, port, logLevel: 'warn' });
  cli.defer(() => server.close());
  const stopped = stopSignal();
  const signInLink = await server.signInLink();
  const key = server.firstKey?.secret;
  cli.result({ url: server.url, signInLink, key }, () =>
    paragraphs(
      lines(bold('Open the console with this link, which works once:'), cyan(signInLink)),
      `To sign in again, or to call the API at ${server.url}/api, use the key ${key}`,
      dim('All of the data is simulated, and lives in memory. Ctrl-C ends the demo and leaves nothing behind.'),
    ),
  );
  await stopped;
}
