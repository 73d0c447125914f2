import { existsSync } from 'node:fs';
import { agent, type Run, type RunOptions, UnansweredError } from '../../agent/index.js';
import { numberedVersion, type ResolutionReason } from '../../catalog/index.js';
import { asText, count } from '../../data/index.js';
import type { AnyTarget, Cuecard } from '../../engine/index.js';
import { readPipedInput, readVariablesFile, typedVariables } from '../call-input.js';
import { type Cli, UsageError } from '../cli.js';
import type { Pair } from '../option-values.js';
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

export async function resolve(
  cli: Cli,
  named: string | undefined,
  given: ScopeOptions & { type?: string },
): Promise<void> {
  const { type, label, tenant, domain, framework, unit } = given;
  const id = named ?? given.agent;
  if (!id) throw new UsageError('Name the agent by its id. `cuecard agents` lists the stored ones.');
  const cuecard = await cli.engine({ label });
  const explanation = await cuecard.explain(type ? agent({ name: id, type }) : id, { tenant, domain, framework, unit });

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
}

export async function render(
  cli: Cli,
  ref: string | undefined,
  text: string | undefined,
  given: CallOptions,
): Promise<void> {
  const { cuecard, target, input, options } = await prepareCall(cli, { purpose: 'render', words: [ref, text] }, given);
  const { prompt, messages } = await cuecard.render(target, input, options);
  cli.result({ prompt, messages }, () => paragraphs(dim(refOf(prompt)), describeMessages(messages)));
}

/** Stdout gets the output alone, so that it can be piped on. */
export async function run(
  cli: Cli,
  ref: string | undefined,
  text: string | undefined,
  given: CallOptions,
): Promise<void> {
  const { cuecard, target, input, options } = await prepareCall(cli, { purpose: 'run', words: [ref, text] }, given);
  const result = await cuecard.run(target, input, options).catch((error: unknown) => {
    options.signal?.throwIfAborted();
    const reply = error instanceof UnansweredError && error.attempts.at(-1)?.text;
    if (reply && !cli.json) cli.note(section('The last reply', reply));
    throw error;
  });
  const { toolCalls, output } = result;
  cli.result(result, () => (toolCalls.length > 0 ? lines(...toolCalls.map(describeToolCall)) : asText(output, 2)));
  if (!cli.json) cli.note(dim(describeRun(result)));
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

interface ScopeOptions {
  agent?: string;
  tenant?: string;
  domain?: string;
  framework?: string;
  label?: string;
  unit?: string;
}

interface CallOptions extends ScopeOptions {
  var?: Pair[];
  vars?: string;
  tag?: Pair[];
  model?: string;
  session?: string;
  timeout?: number;
}

interface PreparedCall {
  cuecard: Cuecard;
  target: AnyTarget;
  input?: string;
  options: RunOptions;
}

/** Turns the arguments of `render` or `run` into a call of the engine. */
async function prepareCall(
  cli: Cli,
  { purpose, words }: { purpose: 'render' | 'run'; words: [string?, string?] },
  given: CallOptions,
): Promise<PreparedCall> {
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
  const scope = {
    tags: Object.fromEntries(given.tag ?? []),
    tenant,
    domain,
    framework,
    unit,
    sessionId,
    model,
    timeoutMs,
  };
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
async function endsWithUserTurn({ cuecard, target, options }: PreparedCall): Promise<boolean> {
  const { messages } = await cuecard.render(target, undefined, options);
  return messages.at(-1)?.role === 'user';
}
