import { existsSync } from 'node:fs';
import type { RunOptions } from '../agent/index.js';
import { numberedVersion } from '../catalog/index.js';
import type { AnyTarget, Cuecard } from '../engine/index.js';
import type { Cli } from './cli.js';
import type { Pair } from './grammar/values.js';
import { readPipedInput } from './piped-input.js';
import { isPromptFile, targetOf } from './refs.js';
import { UsageError } from './usage-error.js';
import { readVariablesFile, typedVariables } from './variables.js';

export interface ScopeOptions {
  agent?: string;
  domain?: string;
  framework?: string;
  label?: string;
  unit?: string;
}

export interface CallOptions extends ScopeOptions {
  var?: Pair[];
  vars?: string;
  model?: string;
  session?: string;
  timeout?: number;
}

export interface Call {
  cuecard: Cuecard;
  target: AnyTarget;
  input?: string;
  options: RunOptions;
}

/** What the words and options of `render` or `run` ask for. */
export async function prepareCall(
  cli: Cli,
  { purpose, words }: { purpose: 'render' | 'run'; words: [string?, string?] },
  given: CallOptions,
): Promise<Call> {
  const { agent, domain, framework, label, unit, model, session: sessionId, timeout: timeoutMs } = given;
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
  const scope = { domain, framework, unit, sessionId, model, timeoutMs };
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
  const need = typed === '-' ? 'asked' : purpose === 'render' || (await asksItself(call)) ? 'optional' : 'needed';
  const { input, signal } = await readPipedInput(cli, need);
  return { ...call, input, options: { ...options, signal } };
}

function looksLikeRef({ catalog }: Cuecard, word: string): boolean {
  return catalog.prompts.has(word.replace(/@[^@\s]+$/, '')) || (isPromptFile(word) && existsSync(word));
}

/** Whether the template ends on a question of its own, and so needs no input. */
async function asksItself({ cuecard, target, options }: Call): Promise<boolean> {
  const { messages } = await cuecard.render(target, undefined, options);
  return messages.at(-1)?.role === 'user';
}
