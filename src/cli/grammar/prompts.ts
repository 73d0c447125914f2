import type { Command } from 'commander';
import type { Declare } from './declare.js';
import { wholeNumber } from './values.js';

export function declarePrompts(program: Command, declare: Declare): void {
  declare(program, 'list [words...]', {
    summary: 'List the prompts',
    details: 'With WORDS, only those whose names hold them all.',
    examples: ['cuecard list', 'cuecard list grader --folder support', 'cuecard list --json'],
    load: async () => (await import('../commands/list.js')).list,
  }).option('--folder <path>', 'Only names below this path');

  declare(program, 'show <ref>', {
    summary: 'Show one version of a prompt',
    examples: ['cuecard show grader', 'cuecard show grader@2 --json'],
    load: async () => (await import('../commands/show.js')).show,
  });

  declare(program, 'diff <ref> <other>', {
    summary: 'Compare two versions, field by field',
    examples: ['cuecard diff grader@1 grader@2', 'cuecard diff grader prompts/grader.prompt --exit-code'],
    load: async () => (await import('../commands/diff.js')).diff,
  }).option('--exit-code', 'Exit with 1 if they differ');

  declare(program, 'log [name]', {
    summary: 'Show who changed what, when and why',
    examples: ['cuecard log grader', 'cuecard log --limit 10'],
    load: async () => (await import('../commands/log.js')).log,
  })
    .option('--agent <id>', "A stored agent's changes")
    .option('--release <id>', "One push's changes")
    .option('-n, --limit <number>', 'Only the newest entries', wholeNumber);

  const agents = declare(program, 'agents', {
    summary: 'List the stored agents',
    details: '`cuecard push` saves them, from YAML files.',
    examples: ['cuecard agents', 'cuecard agents show reply-grader'],
    load: async () => (await import('../commands/agents.js')).listAgents,
  });
  declare(agents, 'show <id>', {
    summary: 'Show one agent',
    examples: ['cuecard agents show reply-grader'],
    load: async () => (await import('../commands/agents.js')).showAgent,
  });
  declare(agents, 'remove <id>', {
    summary: 'Remove an agent',
    details: 'The log keeps its definition.',
    examples: ['cuecard agents remove reply-grader -m "Replaced by the triage agent"'],
    load: async () => (await import('../commands/agents.js')).removeAgent,
  }).option('-m, --note <text>', 'Why, for the log');
}
