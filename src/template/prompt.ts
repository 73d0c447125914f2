import { InputError, type Message, textOf } from '../core/index.js';
import { isObject, own } from '../data/index.js';
import { renderDraft, renderText } from './compile.js';
import { checkVariables, type VariableDeclarations } from './declarations.js';
import { type PromptValue, transcript } from './messages.js';
import { type Chain, chain, type Pipe } from './pipeline.js';
import type { Answers, Run, Speak, Writer } from './run.js';
import { enter, type Scope } from './scope.js';
import type { Values } from './values.js';
import type { ValuesFor } from './variable-names.js';
import { ask, type PromiseIf, type Waits, waiting } from './waiting.js';

/**
 * The one shape behind all of LangChain's template names. `Name` is the variables that the compiler insists on.
 * `Async` is true when a partial function or an example selector is async, and rendering then gives a promise.
 */
export interface BasePromptTemplate<Name extends string = never, Async extends boolean = false> {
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
  ): BasePromptTemplate<Exclude<Name, keyof Given>, Async extends true ? true : Waits<Given>>;
  pipe: Pipe<ValuesFor<Name>, PromptValue>;
  batch: Chain<ValuesFor<Name>, PromptValue>['batch'];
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

/** What a prompt renders, in a form that can be made part of another. */
export interface Body {
  variables: readonly string[];
  required: readonly string[];
  speak: Speak;
  /** Only a text template has this. */
  write?: Writer;
}

const BODY = Symbol('body');

export function bodyOf(prompt: unknown): Body | undefined {
  return (prompt as { [BODY]?: Body } | undefined)?.[BODY];
}

export function createPrompt(bare: Body, options: InputOptions): BasePromptTemplate {
  const body = withInputs(bare, options);
  checkListed(body, options);
  const { speak, write } = body;
  const partialVariables = { ...options.partialVariables };
  const messages = (values: Values, answers?: Answers): Message[] => renderDraft(speak, values, { answers });
  const invoke = waiting((values, answers) => promptValue(messages(values, answers), write !== undefined));
  const prompt: BasePromptTemplate & { [BODY]: Body } = {
    [BODY]: body,
    inputVariables: body.variables,
    partialVariables,
    format: waiting((values, answers) =>
      write ? renderText(write, values, answers) : transcript(messages(values, answers)),
    ),
    formatMessages: waiting(messages),
    formatPromptValue: invoke,
    invoke,
    partial: (values) =>
      ({
        ...prompt,
        ...createPrompt(bare, { ...options, partialVariables: { ...partialVariables, ...values } }),
      }) as never,
    pipe: ((step: never) => chain<object, PromptValue>(prompt).pipe(step)) as BasePromptTemplate['pipe'],
    batch: (inputs, batchOptions) => chain<object, PromptValue>(prompt).batch(inputs, batchOptions),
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

/** Puts partial variables and declarations in front of a body. */
function withInputs(body: Body, { partialVariables = {}, variables }: InputOptions): Body {
  const partials = Object.entries(partialVariables).map(([name, value]) => ({ name, value }));
  if (partials.length === 0 && !variables) return body;
  const fill = (scope: Scope, run: Run): Scope => {
    const filled = partials
      .filter(({ name }) => own(scope.value, name) === undefined)
      .map((partial) => [
        partial.name,
        typeof partial.value === 'function' ? ask(run, partial, partial.value) : partial.value,
      ]);
    const values = { ...(scope.value as Values), ...Object.fromEntries(filled) };
    return enter(undefined, variables ? checkVariables(variables, values) : values);
  };
  const isOpen = (name: string): boolean => !Object.hasOwn(partialVariables, name);
  const { speak, write } = body;
  return {
    variables: body.variables.filter(isOpen),
    required: body.required.filter((name) => isOpen(name) && own(own(variables, name), 'default') === undefined),
    speak: (scope, run, draft) => speak(fill(scope, run), run, draft),
    write: write && ((text, scope, run) => write(text, fill(scope, run), run)),
  };
}

function checkListed({ required }: Body, { inputVariables, validateTemplate = true }: InputOptions): void {
  if (!inputVariables || !validateTemplate) return;
  const listed = new Set(inputVariables);
  const unlisted = required.filter((name) => !listed.has(name));
  if (unlisted.length > 0) {
    const names = unlisted.map((name) => `"${name}"`).join(', ');
    throw new InputError(`The template uses ${names}, which inputVariables lacks. Add to the list, or leave it out.`);
  }
}

/**
 * Lets a function that makes plain data stand in for one of LangChain's classes: it works with or without `new`,
 * and `instanceof` asks `isInstance`, which by default recognises what the function or its statics made.
 */
export function standIn<Class>(
  make: (...args: never[]) => object,
  statics: Record<string, (...args: never[]) => object> = {},
  isInstance?: (value: unknown) => boolean,
): Class {
  const brand = Symbol();
  const branding = (maker: typeof make): typeof make =>
    function create(...args) {
      const made = maker(...args);
      return isInstance ? made : Object.assign(made, { [brand]: true });
    };
  const methods = Object.entries(statics).map(([name, maker]) => [name, branding(maker)]);
  const value = isInstance ?? ((candidate: unknown) => isObject(candidate) && brand in candidate);
  return Object.defineProperty(Object.assign(branding(make), Object.fromEntries(methods)), Symbol.hasInstance, {
    value,
  });
}
