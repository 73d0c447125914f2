import { type CacheControl, InputError, type Message, type Part, type Role } from '../core/index.js';
import { objectOf } from '../data/index.js';
import { limitError, MissingVariablesError, TEMPLATE_LIMITS } from './errors.js';
import type { ReadTrace } from './trace.js';
import type { Values } from './values.js';

/** One level of the data that names are looked up in: the variables at the root, then an item for each open block. */
export interface VariableScope {
  value: unknown;
  parent: VariableScope | undefined;
  /** Block parameters, or a partial's `name=value` arguments. */
  names: Values | undefined;
  loop: Loop | undefined;
}

export interface Loop {
  index: number;
  length: number;
  /** Set when the loop is over an object. */
  keys: readonly unknown[] | undefined;
}

export function openScope(
  parent: VariableScope | undefined,
  value: unknown,
  names?: Values,
  loop?: Loop,
): VariableScope {
  return { value, parent, names, loop };
}

/** The results of partial functions and example selectors, keyed by the function or selector. */
export type CallbackResults = Map<object, unknown>;

/** The state of one render. */
export interface RenderState {
  /** The finished messages. Absent when rendering to one text. */
  messages: Message[] | undefined;
  /** The role of the message being written, and its parts before the current text. */
  header: MessageHeader;
  parts: Part[] | undefined;
  history: readonly Message[];
  missing: Set<string> | undefined;
  steps: number;
  depth: number;
  charactersLeft: number;
  /** Set by `usedValues`, to record which values the render reads. */
  trace: ReadTrace | undefined;
  results: CallbackResults | undefined;
}

export interface MessageHeader {
  role: Role;
  toolCallId?: string;
  toolName?: string;
  cacheControl?: CacheControl;
}

/**
 * A compiled piece of template. It takes the text of the message so far and returns it extended. Only a tag can end
 * a message, by calling `endMessage` and returning no text, so values never pass through a parser.
 */
export type Writer = (text: string, scope: VariableScope, state: RenderState) => string;

type RenderOptions = Partial<Pick<RenderState, 'messages' | 'history' | 'trace' | 'results'>>;

/** Runs a writer, and returns the text that is in no message. It goes on past a missing variable, to name them all. */
export function render(write: Writer, values: Values, options: RenderOptions = {}): string {
  const { messages, history = [], trace, results } = options;
  const state: RenderState = {
    messages,
    header: { role: 'user' },
    parts: undefined,
    history,
    missing: undefined,
    steps: 0,
    depth: 0,
    charactersLeft: TEMPLATE_LIMITS.output,
    trace,
    results,
  };
  const text = write('', openScope(undefined, values), state);
  if (state.missing && !trace) throw new MissingVariablesError([...state.missing], Object.keys(objectOf(values)));
  return text;
}

export function noteMissing(state: RenderState, name: string): void {
  state.missing ??= new Set();
  state.missing.add(name);
}

export function countSteps(state: RenderState, steps: number): void {
  state.steps += steps;
  if (state.steps > TEMPLATE_LIMITS.steps) throw limitError('steps');
}

/** Adds a part, after the text so far, to the user message being written. */
export function addPart(text: string, state: RenderState, part: Part): string {
  if (!state.messages || state.header.role !== 'user') {
    const place = state.messages ? `a ${state.header.role} message` : 'plain text';
    throw new InputError(`An image or file cannot go in ${place}. Put it in a user message, and render to messages.`);
  }
  if (part.type === 'text' && !hasText(part.text)) return text;
  state.charactersLeft -= text.length + (part.type === 'text' ? part.text.length : 0);
  state.parts ??= [];
  if (hasText(text)) state.parts.push({ type: 'text', text });
  state.parts.push(part);
  return '';
}

/** Ends the message being written. One that is only white space is dropped, unless `keep` is set. */
export function endMessage(text: string, state: RenderState, keep = false): string {
  const { header, parts, messages } = state;
  if (!messages) return text;
  state.charactersLeft -= text.length;
  state.parts = undefined;
  if (parts) messages.push({ role: 'user', content: hasText(text) ? [...parts, { type: 'text', text }] : parts });
  else if (header.role !== 'tool') {
    const { role, cacheControl } = header;
    if (cacheControl && hasText(text)) messages.push({ role: 'system', content: text, cacheControl });
    else if (keep || hasText(text)) messages.push({ role, content: text });
  } else if (keep || header.toolCallId || hasText(text)) {
    // A call needs its result even when the result is empty.
    messages.push({ toolCallId: '', ...header, role: 'tool', content: text });
  }
  return '';
}

function hasText(text: string): boolean {
  return text.trim() !== '';
}
