import { type Message, NotFoundError, type Role } from '../core/index.js';
import { own } from '../data/index.js';
import { printsHistoryVariable } from './compile-helpers.js';
import type { Context } from './compile-reader.js';
import { compileTree } from './compile-tree.js';
import { limitError, TEMPLATE_LIMITS, TemplateSyntaxError } from './errors.js';
import { inspectTree } from './inspect.js';
import { parseTemplate } from './parse.js';
import { type Answers, endMessage, finishRun, type Speak, startDraft, startRun, type Writer } from './run.js';
import { enter } from './scope.js';
import type { TemplateFormat, TemplateNode } from './syntax.js';
import { copyRead, snapshot, startTrace } from './trace.js';
import type { Values } from './values.js';

export interface TemplateOptions {
  /** Default: `mustache`. */
  format?: TemplateFormat;
  /** Mustache sources by name, for `{{> name}}`. */
  partials?: Readonly<Record<string, string>>;
  /** Whose the text before any role tag is. Default: `user`. */
  role?: Role;
  /** With `empty`, a missing variable or partial prints nothing, as in plain Mustache. Default: `error`. */
  missing?: 'error' | 'empty';
  /** Names or dotted paths that may be absent, along with everything under them. */
  optional?: readonly string[];
}

/** What a template takes, its partials included. */
export interface TemplateInputs {
  /** Every name that may be looked up among the variables. */
  readonly variables: readonly string[];
  /** The names without which every render fails. */
  readonly required: readonly string[];
  /** Whether there is a `{{history}}` tag without a name. */
  readonly hasHistory: boolean;
  /** Whether the variables are used as one object, as in `{{json this}}`, so that any of them may be printed. */
  readonly usesAll: boolean;
}

export interface Template extends TemplateInputs {
  /** One text, in which role tags print nothing. */
  render(values?: Values): string;
  /** `history` goes at `{{history}}`; without that tag, before a final user message, or else at the end. */
  renderMessages(values?: Values, history?: readonly Message[]): Message[];
  /**
   * A detached JSON copy of just what rendering reads, which renders to the same text: `{{user.name}}` keeps nothing
   * else of `user`, a branch not taken keeps nothing, and a value that is only tested keeps only its type and truth.
   * Missing variables are left out, not reported.
   */
  usedValues(values: Values): Record<string, unknown>;
}

/** Parses and checks a template once, partials included, for any number of renders. */
export function compileTemplate(source: string, options: TemplateOptions = {}): Template {
  const tree = parseTemplate(source, options.format);
  const { write, inputs } = compileProgram(tree, options);
  const speaker = { role: options.role ?? 'user' };
  const speak: Speak = (scope, run, draft) => {
    draft.speaker = speaker;
    endMessage(write('', scope, run), run, draft);
  };
  // A flat template prints each of its variables whole, so what it reads is known without rendering it.
  const flatNames = tree.every(isFlat) ? [...inputs.variables, ...(inputs.hasHistory ? ['history'] : [])] : undefined;
  return {
    ...inputs,
    render: (values = {}) => renderText(write, values),
    renderMessages(values = {}, history = []) {
      const messages = renderDraft(speak, values, { history });
      if (history.length === 0 || (inputs.hasHistory && !printsHistoryVariable(values, history))) return messages;
      const at = messages.at(-1)?.role === 'user' ? messages.length - 1 : messages.length;
      return [...messages.slice(0, at), ...history, ...messages.slice(at)];
    },
    usedValues: (values) => (flatNames ? copyNamed(values, flatNames) : copyTraced(values, speak)),
  };
}

function isFlat(node: TemplateNode): boolean {
  if (node.type === 'value') return node.path.keys.length === 1 && node.path.keys[0] !== '__proto__';
  if (node.type !== 'helper') return node.type === 'text';
  return node.hash.length === 0 && node.args.every(({ type }) => type === 'literal');
}

function copyNamed(values: Values, names: readonly string[]): Record<string, unknown> {
  const used: Record<string, unknown> = {};
  for (const name of names) {
    const value = own(values, name);
    if (value !== undefined) used[name] = snapshot(value);
  }
  return used;
}

function copyTraced(values: Values, speak: Speak): Record<string, unknown> {
  const draft = startDraft([]);
  const run = startRun(draft);
  run.trace = startTrace();
  speak(enter(undefined, values), run, draft);
  return copyRead(values, run.trace) as Record<string, unknown>;
}

export function renderText(write: Writer, values: Values, answers?: Answers): string {
  const run = startRun(undefined, answers);
  const text = write('', enter(undefined, values), run);
  finishRun(run, values);
  return text;
}

export function renderDraft(
  speak: Speak,
  values: Values,
  { history = [], answers }: { history?: readonly Message[]; answers?: Answers },
): Message[] {
  const draft = startDraft(history);
  const run = startRun(draft, answers);
  speak(enter(undefined, values), run, draft);
  finishRun(run, values);
  return draft.messages;
}

/** A compiled template that can be made part of a larger one. */
export interface Program {
  readonly inputs: TemplateInputs;
  readonly write: Writer;
}

export function compileProgram(tree: readonly TemplateNode[], options: TemplateOptions): Program {
  const optional = new Set(options.optional);
  const mayBeAbsent = (keys: readonly string[]): boolean =>
    options.missing === 'empty' ||
    (optional.size > 0 && keys.some((_, last) => optional.has(keys.slice(0, last + 1).join('.'))));

  const partials = new Map<string, Writer>();
  let compiledSize = 0;
  const context: Context = {
    mayBeAbsent,
    params: [],
    depth: 0,
    partial(name, indent) {
      const key = `${indent}>${name}`;
      let write = partials.get(key);
      if (!write) {
        // Each indent needs its own copy, so the copies are held to the limit on output.
        compiledSize += partialSource(name, options).length + key.length;
        if (compiledSize > TEMPLATE_LIMITS.output / 4) throw limitError('output');
        write = compileTree(parsePartial(name, options, indent), context);
        partials.set(key, write);
      }
      return write;
    },
  };
  return { inputs: gatherInputs(tree, options, mayBeAbsent), write: compileTree(tree, context) };
}

function gatherInputs(
  root: readonly TemplateNode[],
  options: TemplateOptions,
  mayBeAbsent: Context['mayBeAbsent'],
): TemplateInputs {
  // A partial is entered here as undefined while it is being read, which is what stops a recursive one.
  const seen = new Map<string, TemplateInputs | undefined>();
  let steps = 0;
  const gather = (tree: readonly TemplateNode[], depth: number): TemplateInputs => {
    if (depth > TEMPLATE_LIMITS.nesting) throw limitError('nesting');
    const facts = inspectTree(tree);
    let { hasHistory, usesAll } = facts;
    const variables = new Set(facts.variables.map(({ name }) => name));
    const required = new Set(
      facts.variables.filter((use) => use.required && !mayBeAbsent(use.path)).map((use) => use.name),
    );
    const merged = new Set<string>();
    for (const { name, bound, required: always } of facts.partials) {
      const key = JSON.stringify([name, bound, always]);
      if (merged.has(key)) continue;
      merged.add(key);
      if (!seen.has(name)) {
        seen.set(name, undefined);
        seen.set(name, gather(parsePartial(name, options), depth + 1));
      }
      const inner = seen.get(name);
      if (!inner) continue;
      steps += inner.variables.length * (bound.length + 1);
      if (steps > TEMPLATE_LIMITS.steps) throw limitError('steps');
      for (const variable of inner.variables) if (!bound.includes(variable)) variables.add(variable);
      for (const variable of inner.required) if (always && !bound.includes(variable)) required.add(variable);
      hasHistory ||= inner.hasHistory;
      usesAll ||= inner.usesAll && always;
    }
    return { variables: [...variables], required: [...required], hasHistory, usesAll };
  };
  return gather(root, 0);
}

function partialSource(name: string, { partials, missing }: TemplateOptions): string {
  const source = own(partials, name) ?? (missing === 'empty' ? '' : undefined);
  if (typeof source === 'string') return source;
  throw new NotFoundError('partial', `The template includes the partial "${name}", which was not given or saved.`);
}

function parsePartial(name: string, options: TemplateOptions, indent = ''): TemplateNode[] {
  const lines = partialSource(name, options).split(/(?<=\n)/);
  if (lines.length * indent.length > TEMPLATE_LIMITS.source) throw limitError('source');
  try {
    return parseTemplate(lines.map((line) => line && indent + line).join(''));
  } catch (error) {
    throw error instanceof TemplateSyntaxError
      ? new TemplateSyntaxError(error.problem, { ...error, partial: name })
      : error;
  }
}
