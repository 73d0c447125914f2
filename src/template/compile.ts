import { type Message, NotFoundError, type Role } from '../core/index.js';
import { own, remember } from '../data/index.js';
import { compileTree, printsHistoryVariable } from './compile-tree.js';
import { limitError, TEMPLATE_LIMITS, TemplateSyntaxError } from './errors.js';
import { inspectTree, type TemplateFacts } from './inspect.js';
import type { CompileContext } from './lookup.js';
import { parseTemplate } from './parse.js';
import { endMessage, render, type Writer } from './render-state.js';
import type { TemplateFormat, TemplateNode } from './syntax.js';
import { copyRead, snapshot, startTrace } from './trace.js';
import type { Values } from './values.js';

/** Options of `compileTemplate`. */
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
interface TemplateInputs extends Readonly<Pick<TemplateFacts, 'hasHistory' | 'usesAll'>> {
  /** Every name that may be looked up among the variables. */
  readonly variables: readonly string[];
  /** The names without which every render fails. */
  readonly required: readonly string[];
}

/** A compiled template. */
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

/**
 * Parses and checks a template once, partials included, for any number of renders.
 *
 * @example
 * compileTemplate('Hello, {{name}}!').render({ name: 'Ada' });
 */
export function compileTemplate(source: string, options: TemplateOptions = {}): Template {
  const tree = parseTemplate(source, options.format);
  const { write, inputs } = compileWithPartials(tree, options);
  const header = { role: options.role ?? 'user' };
  const writeMessages: Writer = (text, scope, state) => {
    state.header = header;
    return endMessage(write(text, scope, state), state);
  };
  // A flat template prints each of its variables whole, so what it reads is known without rendering it.
  const flatNames = tree.every(isFlat) ? [...inputs.variables, ...(inputs.hasHistory ? ['history'] : [])] : undefined;
  return {
    ...inputs,
    render: (values = {}) => render(write, values),
    renderMessages(values = {}, history = []) {
      const messages: Message[] = [];
      render(writeMessages, values, { messages, history });
      if (history.length === 0 || (inputs.hasHistory && !printsHistoryVariable(values, history))) return messages;
      const at = messages.at(-1)?.role === 'user' ? messages.length - 1 : messages.length;
      return [...messages.slice(0, at), ...history, ...messages.slice(at)];
    },
    usedValues: (values) => (flatNames ? copyNamed(values, flatNames) : copyTraced(values, writeMessages)),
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

function copyTraced(values: Values, write: Writer): Record<string, unknown> {
  const trace = startTrace();
  render(write, values, { messages: [], trace });
  return copyRead(values, trace) as Record<string, unknown>;
}

/** Compiles a tree to a writer that can be made part of a larger template. */
export function compileWithPartials(
  tree: readonly TemplateNode[],
  options: TemplateOptions,
): { inputs: TemplateInputs; write: Writer } {
  const optional = new Set(options.optional);
  const mayBeAbsent = (keys: readonly string[]): boolean =>
    options.missing === 'empty' ||
    (optional.size > 0 && keys.some((_, last) => optional.has(keys.slice(0, last + 1).join('.'))));

  const partials = new Map<string, Writer>();
  let compiledSize = 0;
  const context: CompileContext = {
    mayBeAbsent,
    params: [],
    depth: 0,
    partial(name, indent) {
      const key = `${indent}>${name}`;
      return remember(partials, key, () => {
        // Each indent needs its own copy, so the copies are held to the limit on output.
        compiledSize += partialSource(name, options).length + key.length;
        if (compiledSize > TEMPLATE_LIMITS.output / 4) throw limitError('output');
        return compileTree(parsePartial(name, options, indent), context);
      });
    },
  };
  return { inputs: gatherInputs(tree, options, mayBeAbsent), write: compileTree(tree, context) };
}

function gatherInputs(
  root: readonly TemplateNode[],
  options: TemplateOptions,
  mayBeAbsent: CompileContext['mayBeAbsent'],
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
