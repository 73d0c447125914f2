import { existsSync } from 'node:fs';
import type { Command, CommandUnknownOpts, OptionValues } from '@commander-js/extra-typings';
import { agent, type Run, type RunOptions, UnansweredError } from '../../agent/index.js';
import { numberedVersion, type ResolutionReason } from '../../catalog/index.js';
import { asText, count } from '../../data/index.js';
import type { AnyTarget, Cuecard } from '../../engine/index.js';
import { addCommand } from '../add-command.js';
import { readPipedInput, readVariablesFile, typedVariables } from '../call-input.js';
import { type Cli, UsageError } from '../cli.js';
import { each, milliseconds, type NameValue, pair } from '../option-values.js';
import {
  bindingOf,
  describeMessages,
  describeRepairs,
  describeToolCall,
  dollars,
  duration,
  refOf,
  section,
} from '../output/format.js';
import { bold, dim, facts, green, join, lines, paragraphs, type Text, table } from '../output/text.js';
import { isPromptFile, targetOf } from '../refs.js';

const REASONS: Record<ResolutionReason, string> = {
  reference: 'the agent names it',
  default: "it is the agent's default prompt",
  agent: 'it is bound to this agent',
  type: "it is bound to the agent's type",
  fallback: 'no stored prompt serves this agent, so it gets the built-in one',
};

export function addCallCommands(program: CommandUnknownOpts, cli: Cli): void {
  const resolve = addCommand(program, 'resolve [agent]', {
    summary: 'Explain which prompt an agent gets, and why each other lost',
    examples: ['cuecard resolve reply-grader', 'cuecard resolve reply-grader --domain billing'],
  }).option('--type <type>', 'For an agent that lives in code: its type');
  withScope(resolve).action(async (named, { agent: flagged, type, label, ...scope }) => {
    const id = named ?? flagged;
    const { unit } = scope;
    if (!id) throw new UsageError('Name the agent by its id. `cuecard agents` lists the stored ones.');
    const cuecard = await cli.engine({ label });
    const explanation = await cuecard.explain(type ? agent({ name: id, type }) : id, scope);

    const { prompt, rollout, candidates } = explanation;
    cli.result(explanation, () =>
      paragraphs(
        facts([
          ['Prompt', bold(refOf(prompt))],
          ['Reason', `${prompt.reason}: ${REASONS[prompt.reason]}`],
          ['Tenant', explanation.tenant],
          ['Domain', explanation.domain],
          ['Framework', explanation.framework],
          ['Rollout', rollout && (unit ? `${unit} is assigned this version` : 'some units get another version')],
        ]),
        candidates.length > 1 &&
          table(candidates, [
            { title: 'CANDIDATE', cell: refOf },
            { title: 'BOUND TO', cell: ({ bind }) => bindingOf(bind) },
            { title: 'OUTCOME', cell: ({ lost }) => (lost === null ? green('wins') : `loses: ${lost}`) },
          ]),
      ),
    );
  });

  const render = addCommand(program, 'render [ref] [input]', {
    summary: 'Show the messages that a model would be sent',
    details: 'With --agent, leave REF out.',
    examples: ['cuecard render grader@2 --var subject="the reply"', 'cuecard render --agent reply-grader "Thanks!"'],
  });
  withValues(withScope(render)).action(async (ref, text, given) => {
    const { cuecard, target, input, options } = await prepareCall(cli, 'render', [ref, text], given);
    const { prompt, messages } = await cuecard.render(target, input, options);
    cli.result({ prompt, messages }, () => paragraphs(dim(refOf(prompt)), describeMessages(messages)));
  });

  const run = addCommand(program, 'run [ref] [input]', {
    summary: 'Run a prompt or an agent on a model',
    details: 'With --agent, leave REF out. Without INPUT, or with -, it comes from stdin. Tools are never executed.',
    examples: [
      'cuecard run grader "Thanks, fixed!" --model simulated',
      'cuecard run --agent reply-grader --model openai/gpt-5.6 < reply.txt',
      'cuecard run prompts/grader.prompt "Thanks!" --vars values.yaml --json',
    ],
  });
  withValues(withScope(run))
    .option('--session <id>', 'The session to record the run under')
    .option('--tag <name=value>', 'A tag to record the run under. May be repeated', each(pair))
    .option('--timeout <duration>', 'How long each request to the model may take, such as 30s', milliseconds)
    .action(async (ref, text, given) => {
      // Stdout gets the output alone, so that it can be piped on.
      const { cuecard, target, input, options } = await prepareCall(cli, 'run', [ref, text], given);
      const result = await cuecard.run(target, input, options).catch((error: unknown) => {
        options.signal?.throwIfAborted();
        const reply = error instanceof UnansweredError && error.attempts.at(-1)?.text;
        if (reply && !cli.json) cli.note(section('The last reply', reply));
        throw error;
      });
      const { toolCalls, output } = result;
      cli.result(result, () => (toolCalls.length > 0 ? lines(...toolCalls.map(describeToolCall)) : asText(output, 2)));
      if (!cli.json) cli.note(dim(describeRun(result)));
    });
}

function withScope<Args extends unknown[], Options extends OptionValues>(command: Command<Args, Options>) {
  return command
    .option('--agent <id>', 'A stored agent')
    .option('--tenant <id>', 'The customer that the call is for')
    .option('--domain <domain>', "The call's domain")
    .option('--framework <framework>', "The call's framework")
    .option('--label <label>', 'Prefer this label to the live version (default: CUECARD_LABEL)')
    .option('--unit <id>', 'Who the call is for, which decides its version in a rollout');
}

function withValues<Args extends unknown[], Options extends OptionValues>(command: Command<Args, Options>) {
  return command
    .option('--var <name=value>', 'A variable, read as its declared type. May be repeated', each(pair))
    .option('--vars <file>', 'Variables from a JSON or YAML file. --var wins')
    .option('--model <provider/id>', "The model, or `simulated` (default: the agent's, the prompt's, CUECARD_MODEL)");
}

function describeRun(run: Run<unknown>): Text {
  const { id, prompt, model, simulated, outcome, repairs, toolCalls, usage, cost, latencyMs } = run;
  const parts = [
    refOf(prompt),
    simulated ? 'simulated: no model was called' : model,
    repairs.length > 0 ? `${outcome} (${describeRepairs(repairs)})` : outcome,
    toolCalls.length > 0 && `${count(toolCalls.length, 'tool call')}, not executed`,
    usage.totalTokens !== null && count(usage.totalTokens, 'token'),
    cost !== null && dollars(cost),
    duration(latencyMs),
    `run ${id}`,
  ];
  return join(parts, ' · ');
}

interface CallOptions {
  agent?: string;
  tenant?: string;
  domain?: string;
  framework?: string;
  label?: string;
  unit?: string;
  var?: NameValue[];
  vars?: string;
  tag?: NameValue[];
  model?: string;
  session?: string;
  timeout?: number;
}

interface CommandCall {
  cuecard: Cuecard;
  target: AnyTarget;
  input?: string;
  options: RunOptions;
}

/** Turns the arguments of `render` or `run` into a call of the engine. */
async function prepareCall(
  cli: Cli,
  purpose: 'render' | 'run',
  words: [string?, string?],
  given: CallOptions,
): Promise<CommandCall> {
  const { agent, tenant, domain, framework, label, unit, model, session: sessionId, timeout: timeoutMs } = given;
  const [ref, typed] = agent !== undefined && words[1] === undefined ? [undefined, words[0]] : words;
  if (ref === undefined && agent === undefined) throw new UsageError('Name a prompt, a .prompt file or an --agent.');

  const needsStore = agent !== undefined || !isPromptFile(ref ?? '');
  const records = purpose === 'run' && cli.storeIsNamed;
  const cuecard = await cli.engine({ label, missing: needsStore ? 'refuse' : records ? 'create' : 'empty' });
  if (ref === undefined && typed !== undefined && looksLikeRef(cuecard, typed)) {
    throw new UsageError(
      `Is "${typed}" a prompt or the input? Follow a prompt with INPUT or -, or send the input on stdin.`,
    );
  }
  const named = ref === undefined ? undefined : await targetOf(cuecard, ref);
  const target = { ...named, agent };

  const fromFile = given.vars === undefined ? {} : await readVariablesFile(given.vars);
  const tags = Object.fromEntries(given.tag ?? []);
  const scope = { tags, tenant, domain, framework, unit, sessionId, model, timeoutMs };
  const used = await cuecard.resolve(target, {
    ...scope,
    context: { ...fromFile, ...Object.fromEntries(given.var ?? []) },
  });
  const entry = cuecard.catalog.prompts.get(used.name);
  const version = named?.draft ?? (entry && numberedVersion(entry, used.version)) ?? { template: '' };
  const context = { ...fromFile, ...typedVariables(given.var ?? [], version) };
  const options: RunOptions = { ...scope, context, executeTools: false, source: named?.draft && 'playground' };

  const call = { cuecard, target, options };
  if (typed !== '-' && (typed !== undefined || cli.streams.stdin.isTTY)) return { ...call, input: typed };
  const need = typed === '-' ? 'asked' : purpose === 'render' || (await endsWithUserTurn(call)) ? 'optional' : 'needed';
  const { input, signal } = await readPipedInput(cli, need);
  return { ...call, input, options: { ...options, signal } };
}

function looksLikeRef({ catalog }: Cuecard, word: string): boolean {
  return catalog.prompts.has(word.replace(/@[^@\s]+$/, '')) || (isPromptFile(word) && existsSync(word));
}

/** Whether the template ends on a question of its own, and so needs no input. */
async function endsWithUserTurn({ cuecard, target, options }: CommandCall): Promise<boolean> {
  const { messages } = await cuecard.render(target, undefined, options);
  return messages.at(-1)?.role === 'user';
}
