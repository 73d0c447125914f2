import { InputError, type Message, textOf } from '../core/index.js';
import { own } from '../data/index.js';
import { chain } from './chain.js';
import type { Chain } from './chain-types.js';
import { markLiteral, type PromptValue, transcript } from './messages.js';
import {
  type CallbackResults,
  endMessage,
  type MessageHeader,
  openScope,
  type RenderState,
  render,
  type VariableScope,
  type Writer,
} from './render-state.js';
import { checkVariables, type Values, type VariableDeclarations } from './values.js';
import type { ValuesFor } from './variable-names.js';

/**
 * The interface of every LangChain-style template. `Name` is the union of its required variables.
 * `Async` is true when a partial function or an example selector is async, and rendering then gives a promise.
 */
export interface BasePromptTemplate<Name extends string = never, Async extends boolean = false>
  extends Pick<Chain<ValuesFor<Name>, PromptValue>, 'pipe' | 'batch' | 'stream' | 'withConfig' | 'withFallbacks'> {
  readonly inputVariables: readonly string[];
  readonly partialVariables: Values;
  /** A text template's text. A chat template's messages, each after its speaker's name. */
  format(values: ValuesFor<Name>): PromiseIf<Async, string>;
  formatMessages(values: ValuesFor<Name>): PromiseIf<Async, Message[]>;
  formatPromptValue(values: ValuesFor<Name>): PromiseIf<Async, PromptValue>;
  invoke(values: ValuesFor<Name>): PromiseIf<Async, PromptValue>;
  /** A copy with some variables filled in. A function is called at each render; a value passed later wins. */
  partial<Given extends object>(
    values: Given,
  ): BasePromptTemplate<Exclude<Name, keyof Given>, Async extends true ? true : HasAsyncMethod<Given>> &
    Filled<Given> &
    Pick<this, 'partialVariables'>;
}

/** Says in a template's type which partial variables it has, so that a template around it does not ask for them. */
export interface Filled<Given> {
  readonly partialVariables: { readonly [Name in keyof Given]: unknown };
}

export interface InputOptions<Given extends object = object> {
  /** If given, a variable that the template needs and that is not listed here is an error at once. */
  inputVariables?: readonly string[];
  /** False turns that check off. */
  validateTemplate?: boolean;
  partialVariables?: Given;
  /** Types, defaults and presence, checked at each render. */
  variables?: VariableDeclarations;
}

/** A compiled prompt, in a form that can be nested in another. */
export interface PromptBody {
  variables: readonly string[];
  required: readonly string[];
  write: Writer;
  /** True if `write` returns text, and false if it adds whole messages. */
  isText: boolean;
  /** Writes messages as one text for `format`. Without it, that is their transcript. */
  format?: Writer;
}

/** A text as one message, which is kept even if it is empty. Messages stay as they are. */
export function asMessages(body: PromptBody, header: MessageHeader = { role: 'user' }): PromptBody {
  if (!body.isText) return body;
  const write: Writer = (text, scope, state) => {
    const count = state.messages?.length;
    state.header = header;
    return endMessage(body.write(text, scope, state), state, state.messages?.length === count);
  };
  return { ...body, write, isText: false };
}

/** Several texts as one, or several lists of messages as one. */
export function joinBodies(bodies: readonly PromptBody[], isText: boolean): PromptBody {
  const writers = bodies.map((body) => (isText ? body : asMessages(body)).write);
  return {
    variables: [...new Set(bodies.flatMap(({ variables }) => variables))],
    required: [...new Set(bodies.flatMap(({ required }) => required))],
    write: (start, scope, state) => writers.reduce((text, write) => write(text, scope, state), start),
    isText,
  };
}

const BODY = Symbol('body');

export function bodyOf(prompt: unknown): PromptBody | undefined {
  return (prompt as { [BODY]?: PromptBody } | undefined)?.[BODY];
}

export function createPrompt(bare: PromptBody, options: InputOptions): BasePromptTemplate {
  const body = withInputs(bare, options);
  checkListed(body, options);
  const { isText } = body;
  const writeText = isText ? body.write : body.format;
  const writeMessages = asMessages(body).write;
  const partialVariables = { ...options.partialVariables };
  function messages(values: Values, results?: CallbackResults): Message[] {
    const written: Message[] = [];
    render(writeMessages, values, { messages: written, results });
    // They hold users' words now, and may be spread into another template. Marking is slow, and only braces need it.
    markLiteral(written.filter(({ content }) => typeof content !== 'string' || content.includes('{')));
    return written;
  }
  const invoke = awaitingCallbacks((values, results) => promptValue(messages(values, results), isText));
  const { pipe, batch, stream, withConfig, withFallbacks } = chain<object, PromptValue>({ invoke });
  const prompt: BasePromptTemplate & { [BODY]: PromptBody } = {
    [BODY]: body,
    inputVariables: body.variables,
    partialVariables,
    format: awaitingCallbacks((values, results) =>
      writeText ? render(writeText, values, { results }) : transcript(messages(values, results)),
    ),
    formatMessages: awaitingCallbacks(messages),
    formatPromptValue: invoke,
    invoke,
    partial: (values) =>
      ({
        ...prompt,
        ...createPrompt(bare, { ...options, partialVariables: { ...partialVariables, ...values } }),
      }) as never,
    pipe,
    batch,
    stream,
    withConfig,
    withFallbacks,
  };
  return prompt;
}

/** `isText` marks a text template's value, whose string form has no speaker. */
export function promptValue(messages: readonly Message[], isText = false): PromptValue {
  const [first] = messages;
  const isPlain = isText && messages.length === 1 && first?.role === 'user';
  const toMessages = (): Message[] => [...messages];
  const value = isPlain ? textOf(first) : undefined;
  return { messages, value, toString: () => value ?? transcript(messages), toMessages, toChatMessages: toMessages };
}

/** Wraps a body so that partial variables are filled in, and declarations checked, before it renders. */
function withInputs(body: PromptBody, { partialVariables = {}, variables }: InputOptions): PromptBody {
  const partials = Object.entries(partialVariables).map(([name, value]) => ({ name, value }));
  if (partials.length === 0 && !variables) return body;
  const fill = (scope: VariableScope, state: RenderState): VariableScope => {
    const added = partials
      .filter(({ name }) => own(scope.value, name) === undefined)
      .map((partial) => [
        partial.name,
        typeof partial.value === 'function' ? callOnce(state, partial, partial.value) : partial.value,
      ]);
    const values = { ...(scope.value as Values), ...Object.fromEntries(added) };
    return openScope(undefined, variables ? checkVariables(variables, values) : values);
  };
  const filled =
    (write: Writer): Writer =>
    (text, scope, state) =>
      write(text, fill(scope, state), state);
  const isOpen = (name: string): boolean => !Object.hasOwn(partialVariables, name);
  return {
    variables: body.variables.filter(isOpen),
    required: body.required.filter((name) => isOpen(name) && own(own(variables, name), 'default') === undefined),
    write: filled(body.write),
    format: body.format && filled(body.format),
    isText: body.isText,
  };
}

function checkListed({ required }: PromptBody, { inputVariables, validateTemplate = true }: InputOptions): void {
  if (!inputVariables || !validateTemplate) return;
  const listed = new Set(inputVariables);
  const unlisted = required.filter((name) => !listed.has(name));
  if (unlisted.length > 0) {
    const names = unlisted.map((name) => `"${name}"`).join(', ');
    throw new InputError(`The template uses ${names}, which inputVariables lacks. Add to the list, or leave it out.`);
  }
}

// Rendering is synchronous. When a partial function or an example selector returns a promise, the render throws
// `PendingCallback`, and is restarted once the promise has settled, with the callbacks' results so far.

/** Whether any member of an object is an async function. */
export type HasAsyncMethod<Members> = true extends {
  [Key in keyof Members]: Members[Key] extends (...args: never[]) => PromiseLike<unknown> ? true : false;
}[keyof Members]
  ? true
  : false;

type PromiseIf<Async extends boolean, Result> = Async extends true ? Promise<Result> : Result;

class PendingCallback extends Error {
  constructor(readonly results: Promise<CallbackResults>) {
    super('The render is waiting for a promise.');
  }
}

/** Calls `callback` once for a render, however often the render starts again. */
export function callOnce(state: RenderState, source: object, callback: () => unknown): unknown {
  state.results ??= new Map();
  const { results } = state;
  if (results.has(source)) return results.get(source);
  const result = callback();
  if (result instanceof Promise) throw new PendingCallback(result.then((value) => results.set(source, value)));
  results.set(source, result);
  return result;
}

/** Wraps a render so that it returns a promise if a callback was async. `PromiseIf` is the matching type. */
function awaitingCallbacks<Result>(
  attemptRender: (values: Values, results?: CallbackResults) => Result,
): (values?: object) => Result {
  function attempt(values: object, results?: CallbackResults): Result {
    try {
      return attemptRender(values as Values, results);
    } catch (error) {
      if (!(error instanceof PendingCallback)) throw error;
      return error.results.then((known) => attempt(values, known)) as Result;
    }
  }
  return (values = {}) => attempt(values);
}
