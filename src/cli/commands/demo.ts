import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import type { Run } from '../../agent/index.js';
import { textOf } from '../../core/index.js';
import { count } from '../../data/index.js';
import type { Scene } from '../../demo/index.js';
import type { Cuecard } from '../../engine/index.js';
import { addCommand } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { port } from '../option-values.js';
import { describeRepairs, known, percent, refOf } from '../output/format.js';
import {
  bold,
  cyan,
  dim,
  green,
  grid,
  hang,
  indent,
  lines,
  paragraphs,
  red,
  type Text,
  yellow,
} from '../output/text.js';
import { stopSignal } from '../signals.js';
import { describeDifference } from './rollouts.js';

// Loaded on use, so that other commands start sooner.
const loadDemo = () => import('../../demo/index.js');
const loadEngine = () => import('../../engine/index.js');

export function addDemoCommand(program: CommandUnknownOpts, cli: Cli): void {
  addCommand(program, 'demo', {
    summary: 'Show the whole loop, with no key',
    details: 'It uses a store of its own, and leaves nothing behind.',
    examples: ['cuecard demo', 'cuecard demo --model openai/gpt-5.6', 'cuecard demo --serve'],
  })
    .option('--model <provider/id>', 'Use a real model for the first part (default: a simulated one)')
    .option('--serve', 'Serve the console, filled with simulated data')
    .option('--port <number>', 'With --serve: the port, or 0 for any free one', port)
    .action(async ({ model, serve, port }) => {
      if (port !== undefined && !serve) throw new UsageError('--port goes with --serve.');
      // A real project's settings must not apply: its webhook, above all, must not hear of simulated releases.
      for (const name of ['WEBHOOK_URL', 'LABEL', 'CAPTURE', 'ADMIN_KEY']) delete process.env[`CUECARD_${name}`];
      const real = model === 'simulated' ? undefined : model;
      const [{ openCuecard }, { demoOptions, tourOptions }] = await Promise.all([loadEngine(), loadDemo()]);
      const cuecard = await openCuecard(
        ':memory:',
        serve ? { ...demoOptions(), ...(real && { model: real }) } : tourOptions(),
      );
      cli.defer(() => cuecard.close());
      // Fail on a wrong model name or a missing key before printing anything.
      if (model) await cuecard.models.get(model);
      return serve ? serveDemo(cli, cuecard, { port, real }) : printTour(cli, cuecard, real);
    });
}

async function printTour(cli: Cli, cuecard: Cuecard, model: string | undefined): Promise<void> {
  const { tour } = await loadDemo();
  const scenes: Scene[] = [];
  if (!cli.json) cli.print(describeOpening(model));
  for await (const scene of tour(cuecard, model)) {
    scenes.push(scene);
    if (!cli.json) cli.print('\n', describeScene(scene, scenes.length));
  }
  cli.result({ scenes }, () => ['\n', describeEnding()]);
}

async function serveDemo(cli: Cli, cuecard: Cuecard, { port, real }: { port?: number; real?: string }): Promise<void> {
  const { startServer } = await import('../../server/index.js');
  const { fillDemo } = await loadDemo();
  cli.note(dim('Simulating two weeks of traffic…'));
  await (real ? fillByCopy(cuecard) : fillDemo(cuecard));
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

/** The demo's judge and shadow call the engine's model, so a real one must not be there while they are filled in. */
async function fillByCopy(cuecard: Cuecard): Promise<void> {
  const [{ openCuecard }, { demoOptions, fillDemo }] = await Promise.all([loadEngine(), loadDemo()]);
  const simulated = await openCuecard(':memory:', demoOptions());
  try {
    await fillDemo(simulated);
    await cuecard.restore(simulated.export({ runs: true }));
  } finally {
    await simulated.close();
  }
}

const MARGIN = '   ';
const LABEL_WIDTH = 10;
const BAR_WIDTH = 24;

function describeOpening(model: string | undefined): Text {
  return paragraphs(
    [bold('Cuecard'), ' makes an agent an expert, and keeps it one, without a deploy.'],
    dim(
      model
        ? `Steps 1 and 2 call ${model}. After that the model and the users are simulated.`
        : 'No model is called here: its replies and its users are simulated.',
      '\nEverything else is the real engine, on a store in memory.',
    ),
  );
}

function describeEnding(): Text {
  return lines(
    [bold("The agent's code never changed."), ' Next:'],
    '',
    indent(
      grid([
        [cyan('cuecard init'), 'start a project with this agent and its prompt'],
        [cyan('cuecard demo --serve'), 'explore the console'],
        [cyan('cuecard demo --model provider/id'), 'run steps 1 and 2 on a real model'],
      ]),
      MARGIN,
    ),
  );
}

function describeScene(scene: Scene, step: number): Text {
  const [title, ...body] = scene.scene === 'rollout' ? rolloutScene(scene) : runScene(scene);
  return lines(bold(`${step}. `, title), '', indent(lines(...body), MARGIN));
}

function runScene({ scene, input, run }: Exclude<Scene, { scene: 'rollout' }>): Text[] {
  const call = labelled('Input', input);
  const output = labelled('Output', describeOutput(run.output));
  if (scene === 'repair') {
    const repairs = labelled('Repairs', yellow(describeRepairs(run.repairs)));
    return [
      'A malformed reply is repaired, with no second call',
      call,
      labelled('Reply', dim(run.text)),
      repairs,
      output,
    ];
  }
  const title =
    scene === 'fallback'
      ? 'An agent with no prompt gets a generic one'
      : 'An expert saves a prompt, and the next call uses it';
  return [title, labelled('Prompt', describePrompt(run)), call, output];
}

function describePrompt({ prompt, messages }: Run<unknown>): Text {
  const [system] = messages;
  // The output schema follows the prompt's own text.
  const text = system ? textOf(system).split(/\n\n(?=[^\n]*JSON)/)[0] : '';
  const examples = messages.filter(({ role }) => role === 'assistant').length;
  const origin = prompt.reason === 'fallback' ? 'the built-in fallback' : 'bound to this agent';
  const facts = `, ${origin}${examples > 0 ? `, with ${count(examples, 'example')}` : ''}`;
  return lines([cyan(refOf(prompt)), facts], dim(indent(text?.trim().replaceAll('\n\n', '\n'), '│ ')));
}

function describeOutput(output: unknown): Text {
  const { verdict, reasoning } = output as { verdict: string; reasoning: string };
  return ['{ verdict: ', bold(JSON.stringify(verdict)), `,\n  reasoning: ${JSON.stringify(reasoning)} }`];
}

function rolloutScene({ version, rule, rollout }: Extract<Scene, { scene: 'rollout' }>): Text[] {
  const { name, control, state, units, arms, metric, shadow } = rollout;
  const noun = shadow ? 'call' : 'user';
  const method = shadow
    ? 'No user gets it. It answers copies of their calls, and a scorer grades both.'
    : 'Half of the simulated users get it, and all of them give feedback.';
  const bars = arms.map(({ version, role, units, metrics: [primary] }) => {
    const filled = Math.round((primary?.mean ?? 0) * BAR_WIDTH);
    const colour = role === 'control' ? dim : primary?.verdict === 'better' ? green : red;
    const bar = [colour('█'.repeat(filled)), dim('░'.repeat(BAR_WIDTH - filled))];
    return [refOf({ name, version }), bar, `${known(primary?.mean, percent)} ${metric}`, dim(count(units, noun))];
  });
  const primary = arms[1]?.metrics[0];
  const isPromoted = state === 'promoted';
  const live = `Version ${isPromoted ? `${version} is now` : `${control} stays`} live.`;
  const verdict = isPromoted ? green('Promoted') : red(state === 'rolled-back' ? 'Rolled back' : `Ended as ${state}`);
  return [
    isPromoted ? 'A better edit earns its promotion' : 'A shadow stops a harmful edit before any user sees it',
    labelled('Edit', [cyan(refOf({ name, version })), ` adds "${rule}"`]),
    labelled(shadow ? 'Shadow' : 'Rollout', lines(method, grid(bars))),
    labelled('Effect', [primary && describeDifference(primary), isPromoted && ', with latency and failures in bounds']),
    labelled('Decision', [bold(verdict), ` after ${count(units, noun)}. ${live}`]),
  ];
}

function labelled(label: string, text: Text): Text {
  return [dim(label.padEnd(LABEL_WIDTH)), hang(text, ' '.repeat(LABEL_WIDTH))];
}
