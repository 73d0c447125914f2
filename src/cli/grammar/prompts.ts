import type { Command } from 'commander';
import { duration, each, pair, wholeNumber } from '../option-values.js';
import { type Declare, NOTE } from './declare.js';

export function declarePrompts(program: Command, declare: Declare): void {
  declare(program, 'list [words...]', {
    summary: 'List the prompts',
    details: 'With WORDS, only those whose names hold them all.',
    examples: ['cuecard list', 'cuecard list grader --folder support', 'cuecard list --json'],
    load: async () => (await import('../commands/prompts.js')).list,
  }).option('--folder <path>', 'Only names below this path');

  declare(program, 'show <ref>', {
    summary: 'Show one version of a prompt',
    examples: ['cuecard show grader', 'cuecard show grader@2 --json'],
    load: async () => (await import('../commands/prompts.js')).show,
  });

  declare(program, 'diff <ref> <other>', {
    summary: 'Compare two versions, field by field',
    examples: ['cuecard diff grader@1 grader@2', 'cuecard diff grader prompts/grader.prompt --exit-code'],
    load: async () => (await import('../commands/diff.js')).diff,
  }).option('--exit-code', 'Exit with 1 if they differ');

  declare(program, 'log [name]', {
    summary: 'Show who changed what, when and why',
    examples: ['cuecard log grader', 'cuecard log --limit 10'],
    load: async () => (await import('../commands/prompts.js')).log,
  })
    .option('--agent <id>', "A stored agent's changes")
    .option('--release <id>', "One push's changes")
    .option('-n, --limit <number>', 'Only the newest entries', wholeNumber);

  const agents = declare(program, 'agents', {
    summary: 'List the stored agents',
    details: '`cuecard push` saves them, from YAML files.',
    examples: ['cuecard agents', 'cuecard agents show reply-grader'],
    load: async () => (await import('../commands/prompts.js')).listAgents,
  });
  declare(agents, 'show <id>', {
    summary: 'Show one agent',
    examples: ['cuecard agents show reply-grader'],
    load: async () => (await import('../commands/prompts.js')).showAgent,
  }).option('--label <label>', 'As this label gives it');
  declare(agents, 'remove <id>', {
    summary: 'Remove an agent',
    details: 'The log keeps its definition.',
    examples: ['cuecard agents remove reply-grader -m "Replaced by the triage agent"'],
    load: async () => (await import('../commands/prompts.js')).removeAgent,
  })
    .option('--label <label>', "Only this label's own definition")
    .option(...NOTE);
}

export function declareCalls(program: Command, declare: Declare): void {
  const resolve = declare(program, 'resolve [agent]', {
    summary: 'Explain which prompt an agent gets, and why each other lost',
    examples: ['cuecard resolve reply-grader', 'cuecard resolve reply-grader --domain billing'],
    load: async () => (await import('../commands/calls.js')).resolve,
  }).option('--type <type>', 'For an agent that lives in code: its type');
  withScope(resolve);

  const render = declare(program, 'render [ref] [input]', {
    summary: 'Show the messages that a model would be sent',
    details: 'With --agent, leave REF out.',
    examples: ['cuecard render grader@2 --var subject="the reply"', 'cuecard render --agent reply-grader "Thanks!"'],
    load: async () => (await import('../commands/calls.js')).render,
  });
  withValues(withScope(render));

  const run = declare(program, 'run [ref] [input]', {
    summary: 'Run a prompt or an agent on a model',
    details: 'With --agent, leave REF out. Without INPUT, or with -, it comes from stdin. Tools are never executed.',
    examples: [
      'cuecard run grader "Thanks, fixed!" --model simulated',
      'cuecard run --agent reply-grader --model openai/gpt-5.6 < reply.txt',
      'cuecard run prompts/grader.prompt "Thanks!" --vars values.yaml --json',
    ],
    load: async () => (await import('../commands/calls.js')).run,
  });
  withValues(withScope(run))
    .option('--session <id>', 'The session to record the run under')
    .option('--tag <name=value>', 'A tag to record the run under. May be repeated', each(pair))
    .option('--timeout <duration>', 'How long each request to the model may take, such as 30s', duration);
}

function withScope(command: Command): Command {
  return command
    .option('--agent <id>', 'A stored agent')
    .option('--tenant <id>', 'The customer that the call is for')
    .option('--domain <domain>', "The call's domain")
    .option('--framework <framework>', "The call's framework")
    .option('--label <label>', 'Prefer this label to the live version (default: CUECARD_LABEL)')
    .option('--unit <id>', 'Who the call is for, which decides its version in a rollout');
}

function withValues(command: Command): Command {
  return command
    .option('--var <name=value>', 'A variable, read as its declared type. May be repeated', each(pair))
    .option('--vars <file>', 'Variables from a JSON or YAML file. --var wins')
    .option('--model <provider/id>', "The model, or `simulated` (default: the agent's, the prompt's, CUECARD_MODEL)");
}
