import { InputError, type MediaPart, type Message, type Part, type Role } from '../core/index.js';
import { isObject, own } from '../data/index.js';
import { isFinishedMessage } from './message-makers.js';
import { toMessage, toMessages } from './messages.js';
import { ROLES } from './parse-tag.js';
import { type BasePromptTemplate, type Body, bodyOf, createPrompt, type InputOptions, standIn } from './prompt.js';
import { addMedia, noteMissing, type Speaker } from './run.js';
import type { TemplateFormat } from './syntax.js';
import {
  compileText,
  type ExampleFields,
  exampleScopes,
  type FromTemplate,
  inputsOf,
  joinTexts,
  type PromptOptions,
  type Selection,
  speaking,
  type TextBody,
  type Unfilled,
} from './text-prompt.js';
import type { NamesIn, NamesOf } from './variable-names.js';
import type { Waits } from './waiting.js';

type Content = string | readonly (string | object)[];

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

type AsyncEntries<Entry> = Extract<Entry, { format(values: never): Promise<string> }>;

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
    Unfilled<EntryNames<Entries[number], Format>, Given, Declared>,
    [AsyncEntries<Entries[number]>] extends [never] ? Waits<Given> : true
  >;
  fromMessages<Input extends object>(entries: readonly ChatEntry[], options?: PromptOptions): ChatPromptTemplate<Input>;
}

/** A template for a list of messages. */
export const ChatPromptTemplate = standIn<ChatPromptTemplateClass>(
  (fields: PromptOptions & { promptMessages: readonly ChatEntry[] }) => fromMessages(fields.promptMessages, fields),
  {
    fromMessages,
    fromTemplate: (template: Content, options?: PromptOptions) => fromMessages([['user', template]], options),
  },
);

function fromMessages(entries: readonly ChatEntry[], options: PromptOptions = {}): BasePromptTemplate {
  if (!Array.isArray(entries)) throw new InputError('fromMessages takes a list, such as [["user", "{question}"]].');
  return createPrompt(
    joinMessages(entries.map((entry, index) => compileEntry(entry, `messages[${index}]`, options))),
    options,
  );
}

function joinMessages(bodies: readonly Body[]): Body {
  const speakers = bodies.map(({ speak }) => speak);
  return {
    ...inputsOf(bodies),
    speak(scope, run, draft) {
      for (const speak of speakers) speak(scope, run, draft);
    },
  };
}

function compileEntry(entry: unknown, name: string, options: PromptOptions): Body {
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
  const message = toMessage(entry, name);
  if (!isFinishedMessage(entry) && message.role !== 'tool' && !('toolCalls' in message)) {
    return compileMessage({ role: message.role }, message.content, options);
  }
  return { variables: [], required: [], speak: (_scope, _run, draft) => draft.messages.push({ ...message }) };
}

function compileMessage(speaker: Speaker, content: string | Part[], options: PromptOptions): Body {
  const compilePart = (part: Part): TextBody =>
    part.type === 'text' ? compileText(part.text, options) : compileMedia(part, options);
  const text = Array.isArray(content) ? joinTexts(content.map(compilePart)) : compileText(content, options);
  return { variables: text.variables, required: text.required, speak: speaking(text.write, speaker) };
}

function compileMedia(part: MediaPart, options: PromptOptions): TextBody {
  const url = compileText(part.url, options);
  return { ...url, write: (text, scope, run) => addMedia(text, run, { ...part, url: url.write('', scope, run) }) };
}

interface MessagesPlaceholderClass {
  new <Name extends string>(name: Name | { variableName: Name; optional?: false }): BasePromptTemplate<Name>;
  new (fields: { variableName: string; optional: boolean }): BasePromptTemplate;
}

export type MessagesPlaceholder<Name extends string = never> = BasePromptTemplate<Name>;

/** Inserts the messages that a variable holds, whole and unrendered. */
export const MessagesPlaceholder = standIn<MessagesPlaceholderClass>(
  (fields: string | { variableName: string; optional?: boolean }) => {
    const { variableName, optional = false } = typeof fields === 'string' ? { variableName: fields } : fields;
    return createPrompt(placeholder(variableName, optional), {});
  },
);

function placeholder(name: string, optional: boolean): Body {
  return {
    variables: [name],
    required: optional ? [] : [name],
    speak(scope, run, draft) {
      const value = own(scope.value, name);
      if (value === undefined && !optional) noteMissing(run, name);
      for (const message of toMessages(value ?? [], name)) draft.messages.push(message);
    },
  };
}

interface MessagePromptTemplateClass extends FromTemplate {
  new <Name extends string>(
    prompt: BasePromptTemplate<Name> | { prompt: BasePromptTemplate<Name> },
  ): BasePromptTemplate<Name>;
}

function messagePromptTemplate(role: Role): MessagePromptTemplateClass {
  return standIn(
    (fields: BasePromptTemplate | { prompt: BasePromptTemplate }) => {
      const { write, variables = [], required = [] } = bodyOf('prompt' in fields ? fields.prompt : fields) ?? {};
      if (!write) throw new InputError("A message template is made from one of Cuecard's PromptTemplates.");
      return createPrompt({ variables, required, speak: speaking(write, { role }) }, {});
    },
    { fromTemplate: (template: Content, options?: PromptOptions) => fromMessages([[role, template]], options) },
  );
}

export const SystemMessagePromptTemplate = messagePromptTemplate('system');
export const HumanMessagePromptTemplate = messagePromptTemplate('user');
export const AIMessagePromptTemplate = messagePromptTemplate('assistant');

export type FewShotChatMessagePromptTemplate = BasePromptTemplate;

/** The messages of `examplePrompt`, once for each example. It goes among the entries of `fromMessages`. */
export const FewShotChatMessagePromptTemplate = standIn<
  new <Selector = unknown>(
    fields: ExampleFields<Selector> & InputOptions,
  ) => BasePromptTemplate<never, Waits<Selection<Selector>>>
>((fields: ExampleFields & InputOptions) => {
  const example = bodyOf(fields.examplePrompt);
  if (!example) throw new InputError("examplePrompt must be one of Cuecard's templates.");
  const scopes = exampleScopes(fields);
  const speak: Body['speak'] = (scope, run, draft) => {
    for (const values of scopes(scope, run)) example.speak(values, run, draft);
  };
  return createPrompt({ variables: [], required: [], speak }, fields);
});
