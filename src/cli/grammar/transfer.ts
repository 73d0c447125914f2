import type { Command } from 'commander';
import type { Declare } from './declare.js';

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
    load: async () => (await import('../commands/import.js')).importFiles,
  })
    .option('--keep-going', 'Import the prompts that can be, and list the others')
    .option('--dry-run', 'Show what would be imported and change nothing')
    .option('--no-release', 'Change nothing that is live')
    .option('-m, --note <text>', 'Why, for the log')
    .option('--force', 'Override the safety check, and save names that SQL seeded');

  declare(program, 'export [file]', {
    summary: 'Write the whole store as one file that `import` restores',
    details: 'Writes JSON Lines, to stdout unless a file is given. Keys are never exported.',
    examples: ['cuecard export backup.jsonl', 'cuecard export --runs | gzip > backup.jsonl.gz'],
    load: async () => (await import('../commands/export.js')).exportStore,
  })
    .option('-o, --out <file>', 'The same as giving the file')
    .option('--runs', 'Also the runs, with their feedback, reviews, statistics and evals');
}
