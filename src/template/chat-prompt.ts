import { InputError, type Message, type Part, type Role } from '../core/index.js';
import { isObject, own } from '../data/index.js';
import { callableClass } from './callable-class.js';
import type { ValueReader } from './lookup.js';
import { type Content, isLiteralMessage, readMessages, toMessages } from './messages.js';
import { ROLES } from './parse-tag.js';
import {
  asMessages,
  type BasePromptTemplate,
  bodyOf,
  createPrompt,
  type Filled,
  type HasAsyncMethod,
  joinBodies,
  type PromptBody,
} from './prompt.js';
import { addPart, type MessageHeader, noteMissing, type Writer } from './render-state.js';
import type { TemplateFormat } from './syntax.js';
import { compileText, type FromTemplate, type PromptOptions, type RequiredNames } from './text-prompt.js';
import type { Values } from './values.js';
import type { NamesIn, NamesOf } from './variable-names.js';

/** A pair, a `{ role, content }` or a string is a template. A message object is used as it is. */
export type ChatEntry = readonly [role: string, content: Content] | string | BasePromptTemplate | Message | object;

type EntryNames<Entry, Format extends TemplateFormat> = Entry extends readonly ['placeholder', unknown]
  ? never
  : Entry extends BasePromptTemplate<infer Name, infer _Async>
    ? Name
    : Entry extends readonly [string, infer Source extends string] | { content: infer Source extends string }
      ? NamesIn<Source, Format>
      : Entry extends string
        ? NamesIn<Entry, Format>
        : never;

type FilledNames<Entry> = Entry extends { partialVariables: infer Given }
  ? keyof { [Name in keyof Given as string extends Name ? never : Name]: true }
  : never;

type AsyncEntries<Entry> = Extract<Entry, { format(values: never): Promise<string> }>;

/** A template that renders to messages. `Input` is the names of its variables, or an object with those keys. */
export type ChatPromptTemplate<Input extends string | object = never> = BasePromptTemplate<NamesOf<Input>>;

interface ChatPromptTemplateClass extends FromTemplate {
  new (fields: PromptOptions & { promptMessages: readonly ChatEntry[] }): BasePromptTemplate;
  fromMessages<
    const Entries extends readonly ChatEntry[],
    Format extends TemplateFormat = 'f-string',
    Given extends object = object,
    const Declared = unknown,
  >(
    entries: Entries,
    options?: PromptOptions<Format, Given, Declared>,
  ): BasePromptTemplate<
    RequiredNames<Exclude<EntryNames<Entries[number], Format>, FilledNames<Entries[number]>>, Given, Declared>,
    [AsyncEntries<Entries[number]>] extends [never] ? HasAsyncMethod<Given> : true
  > &
    Filled<Given>;
  fromMessages<Input extends object>(entries: readonly ChatEntry[], options?: PromptOptions): ChatPromptTemplate<Input>;
}

/**
 * A template for a list of messages, as in LangChain.
 *
 * @example
 * ChatPromptTemplate.fromMessages([['system', 'Answer in {language}.'], ['user', '{question}']]);
 */
export const ChatPromptTemplate = callableClass<ChatPromptTemplateClass>(
  (fields: PromptOptions & { promptMessages: readonly ChatEntry[] }) => fromMessages(fields.promptMessages, fields),
  {
    fromMessages,
    fromTemplate: (template: Content, options?: PromptOptions) => fromMessages([['user', template]], options),
  },
);

function fromMessages(entries: readonly ChatEntry[], options: PromptOptions = {}): BasePromptTemplate {
  if (!Array.isArray(entries)) throw new InputError('fromMessages takes a list, such as [["user", "{question}"]].');
  const bodies = entries.map((entry, index) => compileEntry(entry, `messages[${index}]`, options));
  const body = joinBodies(bodies, false);
  const partialVariables = { ...nestedPartials(entries, body), ...options.partialVariables };
  return createPrompt(body, { ...options, partialVariables });
}

/** Nested templates' partial variables fill the outer one too. Where two differ, each keeps its own if it can. */
function nestedPartials(entries: readonly ChatEntry[], { variables }: PromptBody): Values {
  const all = entries.filter(bodyOf).flatMap((entry) => Object.entries((entry as BasePromptTemplate).partialVariables));
  const isShared = ([name, value]: [string, unknown]): boolean =>
    variables.includes(name) || all.every((other) => other[0] !== name || other[1] === value);
  return Object.fromEntries(all.filter(isShared));
}

/** A body that adds messages as they are, without rendering them. */
function literalBody(get: ValueReader<Message[]>): PromptBody {
  const write: Writer = (text, scope, state) => {
    for (const message of get(scope, state)) state.messages?.push(message);
    return text;
  };
  return { variables: [], required: [], write, isText: false };
}

function compileEntry(entry: unknown, name: string, options: PromptOptions): PromptBody {
  const nested = bodyOf(entry);
  if (nested) return nested;
  if (Array.isArray(entry) && entry[0] === 'placeholder') {
    const [variable, ...others] = compileText(entry[1], options).variables;
    if (!variable || others.length > 0) throw new InputError(`${name} must name one variable, as in "{history}".`);
    return placeholder(variable, true);
  }
  if (Array.isArray(entry) && ROLES.get(entry[0]) === 'tool') {
    return compileMessage({ role: 'tool' }, entry[1], options);
  }
  if (isObject(entry) && 'inputVariables' in entry) {
    throw new InputError(`${name} is another library's template. Import its class from "cuecard/template" too.`);
  }
  const bodies = readMessages(entry, name).map((message) => {
    if (isLiteralMessage(entry) || message.role === 'tool' || 'toolCalls' in message)
      return literalBody(() => [{ ...message }]);
    const { role, content, cacheControl } = { cacheControl: undefined, ...message };
    return compileMessage({ role, cacheControl }, content, options);
  });
  return bodies.length === 1 ? (bodies[0] as PromptBody) : joinBodies(bodies, false);
}

function compileMessage(header: MessageHeader, content: string | Part[], options: PromptOptions): PromptBody {
  if (!Array.isArray(content)) return asMessages(compileText(content, options), header);
  const parts = content.map((part) => compilePart(part, options));
  return asMessages(joinBodies(parts, true), header);
}

function compilePart(part: Part, options: PromptOptions): PromptBody {
  const inner = compileText(part.type === 'text' ? part.text : part.url, options);
  if (part.type === 'text' && !part.cacheControl) return inner;
  const write: Writer = (text, scope, state) =>
    part.type === 'text'
      ? addPart('', state, { ...part, text: inner.write(text, scope, state) })
      : addPart(text, state, { ...part, url: inner.write('', scope, state) });
  return { ...inner, write };
}

interface MessagesPlaceholderClass {
  new <Name extends string>(name: Name | { variableName: Name; optional?: false }): BasePromptTemplate<Name>;
  new (fields: { variableName: string; optional: boolean }): BasePromptTemplate;
}

/** The place in a chat template for the messages of the variable `Name`. */
export type MessagesPlaceholder<Name extends string = never> = BasePromptTemplate<Name>;

/** Inserts the messages that a variable holds, whole and unrendered. */
export const MessagesPlaceholder = callableClass<MessagesPlaceholderClass>(
  (fields: string | { variableName: string; optional?: boolean }) => {
    const { variableName, optional = false } = typeof fields === 'string' ? { variableName: fields } : fields;
    return createPrompt(placeholder(variableName, optional), {});
  },
);

function placeholder(name: string, optional: boolean): PromptBody {
  const body = literalBody((scope, state) => {
    const value = own(scope.value, name);
    if (value === undefined && !optional) noteMissing(state, name);
    return toMessages(value ?? [], name);
  });
  return { ...body, variables: [name], required: optional ? [] : [name] };
}

interface MessagePromptTemplateClass extends FromTemplate {
  new <Name extends string>(
    prompt: BasePromptTemplate<Name> | { prompt: BasePromptTemplate<Name> },
  ): BasePromptTemplate<Name>;
}

function messagePromptTemplate(role: Role): MessagePromptTemplateClass {
  return callableClass(
    (fields: BasePromptTemplate | { prompt: BasePromptTemplate }) => {
      const body = bodyOf('prompt' in fields ? fields.prompt : fields);
      if (!body?.isText) throw new InputError("A message template is made from one of Cuecard's PromptTemplates.");
      return createPrompt(asMessages(body, { role }), {});
    },
    { fromTemplate: (template: Content, options?: PromptOptions) => fromMessages([[role, template]], options) },
  );
}

/** A template for a system message. */
export const SystemMessagePromptTemplate = messagePromptTemplate('system');
/** A template for a user message. */
export const HumanMessagePromptTemplate = messagePromptTemplate('user');
/** A template for an assistant message. */
export const AIMessagePromptTemplate = messagePromptTemplate('assistant');
