import type { Command } from 'commander';
import type { Declare } from './declare.js';
import { duration, each, pair } from './values.js';

export function declareCalls(program: Command, declare: Declare): void {
  const resolve = declare(program, 'resolve [agent]', {
    summary: 'Explain which prompt an agent gets, and why each other lost',
    examples: ['cuecard resolve reply-grader', 'cuecard resolve reply-grader --domain billing'],
    load: async () => (await import('../commands/resolve.js')).resolve,
  }).option('--type <type>', 'For an agent that lives in code: its type');
  withScope(resolve);

  const render = declare(program, 'render [ref] [input]', {
    summary: 'Show the messages that a model would be sent',
    details: 'With --agent, leave REF out.',
    examples: ['cuecard render grader@2 --var subject="the reply"', 'cuecard render --agent reply-grader "Thanks!"'],
    load: async () => (await import('../commands/render.js')).render,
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
    load: async () => (await import('../commands/run.js')).run,
  });
  withValues(withScope(run))
    .option('--session <id>', 'The session to record the run under')
    .option('--timeout <duration>', 'How long each request to the model may take, such as 30s', duration);
}

function withScope(command: Command): Command {
  return command
    .option('--agent <id>', 'A stored agent')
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
