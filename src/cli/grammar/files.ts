import type { Command } from 'commander';
import { duration, fraction } from '../option-values.js';
import { type Declare, NOTE } from './declare.js';

export function declareFiles(program: Command, declare: Declare): void {
  declare(program, 'push <path...>', {
    summary: 'Save .prompt files and agent definitions, all or nothing',
    details:
      'A changed file becomes a new version. Only a first version, --label or --rollout changes which one is live.',
    examples: [
      'cuecard push prompts',
      'cuecard push prompts --label production -m "Stricter rubric"',
      'cuecard push prompts --label production --prune --dry-run',
      'cuecard push prompts --rollout --metric correct',
    ],
    load: async () => (await import('../commands/files.js')).push,
  })
    .option('--label <label>', 'Point this label at every pushed prompt, after the safety check')
    .option('--rollout', 'Release each changed prompt as a rollout')
    .option('--share <fraction>', "With --rollout: the new version's share (default: 10%)", fraction)
    .option('--metric <name>', 'With --rollout: the signal or feedback that decides (default: valid)')
    .option('--feedback-window <duration>', 'With --rollout: how long to wait for feedback (default: 24h)', duration)
    .option('--no-hold', 'Also release what would end a running rollout, or was rolled back')
    .option(...NOTE)
    .option('--no-release', 'Change nothing that is live')
    .option('--dry-run', 'Show the plan and change nothing')
    .option('--prune', 'Retire the prompts that these paths pushed before, and whose files are gone')
    .option('--source <name>', 'What --prune knows these files by (default: their paths)')
    .option('--force', 'Override the safety check, and save names that SQL seeded');

  declare(program, 'pull <dir>', {
    summary: 'Write the stored prompts and agents as files',
    details: 'By default each prompt is written at its newest active version, so pushing it changes nothing.',
    examples: ['cuecard pull prompts', 'cuecard pull live --label production'],
    load: async () => (await import('../commands/files.js')).pull,
  })
    .option('--label <label>', 'Write the versions that have this label instead')
    .option('--force', 'Also overwrite files with edits that were never pushed');

  declare(program, 'check [path...]', {
    summary: 'Find mistakes in prompts and bindings, or try a model',
    details: 'Checks the store, with any files given standing in for the stored prompts of their names.',
    examples: ['cuecard check prompts', 'cuecard check --strict', 'cuecard check --model openai/gpt-5.6'],
    load: async () => (await import('../commands/files.js')).check,
  })
    .option('--strict', 'Fail on warnings too')
    .option('--model <model>', 'Instead, try text, a schema, a stream and a tool on this model');

  declare(program, 'types', {
    summary: 'Write TypeScript declarations for the stored prompts',
    examples: ['cuecard types --out src/prompts.d.ts'],
    load: async () => (await import('../commands/files.js')).types,
  })
    .option('-o, --out <file>', 'Write to this file (default: stdout)')
    .option('--label <label>', 'Prefer the versions that have this label (default: CUECARD_LABEL)');
}

export function declareTransfer(program: Command, declare: Declare): void {
  declare(program, 'import <path...>', {
    summary: "Bring in other tools' prompts, or restore an export",
    details:
      'Reads Dotprompt, Markdown, text, CSV, Langfuse, LangChain, LangSmith and OpenAI files, all or nothing. ' +
      'It never overwrites, and repeating it changes nothing.',
    examples: [
      'cuecard import prompts --dry-run',
      'cuecard import langfuse-prompts-all.json',
      'cuecard import backup.jsonl --store postgres://localhost/app',
    ],
    load: async () => (await import('../commands/transfer.js')).importFiles,
  })
    .option('--keep-going', 'Import the prompts that can be, and list the others')
    .option('--dry-run', 'Show what would be imported and change nothing')
    .option('--no-release', 'Change nothing that is live')
    .option(...NOTE)
    .option('--force', 'Override the safety check, and save names that SQL seeded');

  declare(program, 'export [file]', {
    summary: 'Write the whole store as one file that `import` restores',
    details: 'Writes JSON Lines, to stdout unless a file is given. Keys are never exported.',
    examples: ['cuecard export backup.jsonl', 'cuecard export --runs | gzip > backup.jsonl.gz'],
    load: async () => (await import('../commands/transfer.js')).exportStore,
  })
    .option('-o, --out <file>', 'The same as giving the file')
    .option('--runs', 'Also the runs, with their feedback, reviews, statistics and evals');
}
