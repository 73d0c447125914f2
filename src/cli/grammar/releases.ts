import { type Command, Option } from 'commander';
import type { Declare } from './declare.js';
import { withNote } from './declare.js';
import { version, versionOrLatest } from './values.js';

export function declareReleases(program: Command, declare: Declare): void {
  const promote = declare(program, 'promote', {
    summary: 'Make a version live, or point another label at it',
    details: 'A version that would break its callers is refused.',
    examples: ['cuecard promote grader 2 -m "Catches vague replies"', 'cuecard promote grader latest --label staging'],
    load: async () => (await import('../commands/labels.js')).promote,
  });
  withNote(withVersion(promote))
    .option('--label <label>', 'The label to move (default: production)')
    .option('--expect <version>', 'Refuse unless the label is on this version now', version)
    .option('--dry-run', 'Only run the safety check')
    .option('--force', 'Override the safety check. The log says so');

  const rollback = declare(program, 'rollback [name]', {
    summary: 'Go back to the version that was live before, or undo a whole push',
    examples: ['cuecard rollback grader -m "Too strict"', 'cuecard rollback --release ID'],
    load: async () => (await import('../commands/labels.js')).rollback,
  });
  withNote(rollback)
    .option('--label <label>', 'The label to move back (default: production)')
    .option('--expect <version>', 'Refuse unless the label is on this version now', version)
    .option('--dry-run', 'Say which version it would go back to, and change nothing')
    .addOption(
      new Option('--release <id>', 'Undo the push that printed this id').conflicts(['label', 'expect', 'dryRun']),
    )
    .option('--force', 'With --release: also undo what has been changed again since');

  withNote(
    declare(program, 'unlabel <name> <label>', {
      summary: 'Remove a label',
      examples: ['cuecard unlabel grader staging'],
      load: async () => (await import('../commands/labels.js')).unlabel,
    }),
  );

  const activate = declare(program, 'activate', {
    summary: 'Let an inactive version be used again',
    examples: ['cuecard activate grader 1'],
    load: async () => (await import('../commands/activation.js')).activate,
  });
  withNote(withVersion(activate));

  const deactivate = declare(program, 'deactivate', {
    summary: 'Keep a version from ever reaching a model',
    details: 'It must have no label, and be in no rollout.',
    examples: ['cuecard deactivate grader 1 -m "Leaks the rubric"'],
    load: async () => (await import('../commands/activation.js')).deactivate,
  });
  withNote(withVersion(deactivate));

  declareRequests(program, declare);
}

function declareRequests(program: Command, declare: Declare): void {
  const load = () => import('../commands/requests.js');
  const requests = declare(program, 'requests', {
    summary: 'List, open and answer requests for a release',
    details: 'An editor, who may not change what is live, asks; an admin approves.',
    examples: ['cuecard requests', 'cuecard requests open grader 3', 'cuecard requests approve ID'],
    load: async () => (await load()).listRequests,
  }).option('--all', 'Also those that have been answered');

  const open = declare(requests, 'open', {
    summary: 'Ask for a version to go live',
    examples: ['cuecard requests open grader 3 -m "Fixes the refund cases"'],
    load: async () => (await load()).openRequest,
  });
  withNote(withVersion(open));
  withNote(
    declare(requests, 'approve <id>', {
      summary: 'Promote the requested version',
      examples: ['cuecard requests approve ID'],
      load: async () => (await load()).approveRequest,
    }).option('--force', 'Override the safety check. The log says so'),
  );
  withNote(
    declare(requests, 'decline <id>', {
      summary: 'Close a request and change nothing',
      examples: ['cuecard requests decline ID -m "Roll it out first"'],
      load: async () => (await load()).declineRequest,
    }),
  );
}

function withVersion(command: Command): Command {
  return command.argument('<name>', "The prompt's name").argument('<version>', '3, v3 or latest', versionOrLatest);
}
