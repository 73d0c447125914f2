import type { Command } from 'commander';
import type { Declare } from './declare.js';
import { withNote } from './declare.js';
import { duration, each, fraction, versionOrLatest, wholeNumber } from './values.js';

export function declareRollouts(program: Command, declare: Declare): void {
  const load = () => import('../commands/rollout.js');
  const rollout = program
    .command('rollout')
    .description('Try a version on a share of users, and let the evidence decide');

  const start = declare(rollout, 'start', {
    summary: 'Send a share of the live traffic to one or more challengers',
    examples: [
      'cuecard rollout start grader 2',
      'cuecard rollout start grader 2 3 --share 30% --metric correct --feedback-window 1h',
    ],
    load: async () => (await load()).start,
  });
  withNote(start)
    .argument('<name>', "The prompt's name")
    .argument('[version...]', 'The challengers: 3, v3 or latest', each(versionOrLatest))
    .option('--version <version>', 'A challenger, as an option', each(versionOrLatest))
    .option('--share <fraction>', 'What the challengers get together (default: 10%)', fraction)
    .option('--metric <name>', 'The signal or feedback that decides (default: valid)')
    .option('--guardrails <names>', 'Metrics that must not get worse, or none (default: failure,latency,cost)', names)
    .option('--feedback-window <duration>', "How long to wait for a unit's feedback (default: 24h)", duration)
    .option('--no-auto-promote', 'Only recommend a promotion')
    .option('--no-auto-rollback', 'Only recommend a rollback')
    .option('--max-units <number>', 'Give up after this many units (default: 20000)', wholeNumber)
    .option('--max-days <number>', 'Give up after this many days (default: 28)', wholeNumber)
    .option('--force', 'Override the safety check. The log says so');

  declare(rollout, 'status [name]', {
    summary: 'Say where a rollout stands',
    details: 'Without NAME, lists all rollouts.',
    examples: ['cuecard rollout status grader', 'cuecard rollout status'],
    load: async () => (await load()).status,
  }).option('--id <id>', 'An earlier rollout of this prompt');

  const share = declare(rollout, 'share', {
    summary: "Change the challengers' share",
    examples: ['cuecard rollout share grader 50%'],
    load: async () => (await load()).share,
  });
  withNote(share).argument('<name>', "The prompt's name").argument('<share>', '0.5 or 50%', fraction);

  withNote(
    declare(rollout, 'stop <name>', {
      summary: 'End a rollout and keep the live version',
      examples: ['cuecard rollout stop grader -m "Wrong metric"'],
      load: async () => (await load()).stop,
    }),
  );
}

function names(text: string): string[] {
  return text === 'none' ? [] : text.split(/[\s,]+/).filter(Boolean);
}
