import { type Command, Option } from 'commander';
import { duration, each, fraction, version, versionOrLatest, wholeNumber } from '../option-values.js';
import { type Declare, FORCE, NOTE } from './declare.js';

export function declareReleases(program: Command, declare: Declare): void {
  const promote = declare(program, 'promote', {
    summary: 'Make a version live, or point another label at it',
    details: 'A version that would break its callers is refused.',
    examples: ['cuecard promote grader 2 -m "Catches vague replies"', 'cuecard promote grader latest --label staging'],
    load: async () => (await import('../commands/releases.js')).promote,
  });
  withVersion(promote)
    .option(...NOTE)
    .option('--label <label>', 'The label to move (default: production)')
    .option('--expect <version>', 'Refuse unless the label is on this version now', version)
    .option('--dry-run', 'Only run the safety check')
    .option(...FORCE);

  declare(program, 'rollback [name]', {
    summary: 'Go back to the version that was live before, or undo a whole push',
    examples: ['cuecard rollback grader -m "Too strict"', 'cuecard rollback --release ID'],
    load: async () => (await import('../commands/releases.js')).rollback,
  })
    .option(...NOTE)
    .option('--label <label>', 'The label to move back (default: production)')
    .option('--expect <version>', 'Refuse unless the label is on this version now', version)
    .option('--dry-run', 'Say what it would go back to, and what callers would get')
    .addOption(
      new Option('--release <id>', 'Undo the push that printed this id').conflicts(['label', 'expect', 'dryRun']),
    )
    .option('--force', 'With --release: also undo what has been changed again since');

  declare(program, 'unlabel <name> <label>', {
    summary: 'Remove a label',
    examples: ['cuecard unlabel grader staging'],
    load: async () => (await import('../commands/releases.js')).unlabel,
  })
    .option(...NOTE)
    .option(...FORCE);

  const activate = declare(program, 'activate', {
    summary: 'Let an inactive version be used again',
    examples: ['cuecard activate grader 1'],
    load: async () => (await import('../commands/releases.js')).activate,
  });
  withVersion(activate)
    .option(...NOTE)
    .option(...FORCE);

  const deactivate = declare(program, 'deactivate', {
    summary: 'Keep a version from ever reaching a model',
    details: 'It must have no label, and be in no rollout.',
    examples: ['cuecard deactivate grader 1 -m "Leaks the rubric"'],
    load: async () => (await import('../commands/releases.js')).deactivate,
  });
  withVersion(deactivate)
    .option(...NOTE)
    .option(...FORCE);

  declareRequests(program, declare);
}

function declareRequests(program: Command, declare: Declare): void {
  const requests = declare(program, 'requests', {
    summary: 'List, open and answer requests for a release',
    details: 'An editor, who may not change what is live, asks; an admin approves.',
    examples: ['cuecard requests', 'cuecard requests open grader 3', 'cuecard requests approve ID'],
    load: async () => (await import('../commands/releases.js')).listRequests,
  }).option('--all', 'Also those that have been answered');

  const open = declare(requests, 'open', {
    summary: 'Ask for a version to go live',
    examples: ['cuecard requests open grader 3 -m "Fixes the refund cases"'],
    load: async () => (await import('../commands/releases.js')).openRequest,
  });
  withVersion(open).option(...NOTE);
  declare(requests, 'approve <id>', {
    summary: 'Promote the requested version',
    examples: ['cuecard requests approve ID'],
    load: async () => (await import('../commands/releases.js')).approveRequest,
  })
    .option(...FORCE)
    .option(...NOTE);
  declare(requests, 'decline <id>', {
    summary: 'Close a request and change nothing',
    examples: ['cuecard requests decline ID -m "Roll it out first"'],
    load: async () => (await import('../commands/releases.js')).declineRequest,
  }).option(...NOTE);
}

function withVersion(command: Command): Command {
  return command.argument('<name>', "The prompt's name").argument('<version>', '3, v3 or latest', versionOrLatest);
}

export function declareRollouts(program: Command, declare: Declare): void {
  const rollout = program
    .command('rollout')
    .description('Try a version on a share of users, and let the evidence decide');

  declare(rollout, 'start', {
    summary: 'Send a share of the live traffic to one or more challengers',
    examples: [
      'cuecard rollout start grader 2',
      'cuecard rollout start grader 2 3 --share 30% --metric correct --feedback-window 1h',
    ],
    load: async () => (await import('../commands/rollouts.js')).start,
  })
    .option(...NOTE)
    .argument('<name>', "The prompt's name")
    .argument('[version...]', 'The challengers: 3, v3 or latest', each(versionOrLatest))
    .option('--version <version>', 'A challenger, as an option', each(versionOrLatest))
    .option('--share <fraction>', 'What the challengers get together (default: 10%)', fraction)
    .option('--metric <name>', 'The signal or feedback that decides (default: valid)')
    .option(
      '--guardrails <names>',
      'Metrics that must not get worse, or none (default: failure,aborted,latency,cost and all feedback)',
      names,
    )
    .option('--feedback-window <duration>', "How long to wait for a unit's feedback (default: 24h)", duration)
    .option('--auto-promote', 'Promote on cost or latency even if no feedback measures quality')
    .option('--no-auto-promote', 'Only recommend a promotion')
    .option('--no-auto-rollback', 'Only recommend a rollback')
    .option('--max-units <number>', 'Give up after this many units (default: 20000)', wholeNumber)
    .option('--max-days <number>', 'Give up after this many days (default: 28)', wholeNumber)
    .option(...FORCE);

  declare(rollout, 'status [name]', {
    summary: 'Say where a rollout stands',
    details: 'Without NAME, lists all rollouts.',
    examples: ['cuecard rollout status grader', 'cuecard rollout status'],
    load: async () => (await import('../commands/rollouts.js')).status,
  }).option('--id <id>', 'An earlier rollout of this prompt');

  declare(rollout, 'share', {
    summary: "Change the challengers' share",
    examples: ['cuecard rollout share grader 50%'],
    load: async () => (await import('../commands/rollouts.js')).share,
  })
    .option(...NOTE)
    .option('--id <id>', 'Refuse unless this is the rollout that is running')
    .argument('<name>', "The prompt's name")
    .argument('<share>', '0.5 or 50%', fraction);

  declare(rollout, 'stop <name>', {
    summary: 'End a rollout and keep the live version',
    examples: ['cuecard rollout stop grader -m "Wrong metric"'],
    load: async () => (await import('../commands/rollouts.js')).stop,
  })
    .option(...NOTE)
    .option('--id <id>', 'Refuse unless this is the rollout that is running');
}

function names(text: string): string[] {
  return text === 'none' ? [] : text.split(/[\s,]+/).filter(Boolean);
}
