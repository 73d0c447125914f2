import { InputError, type Message, textOf } from '../core/index.js';
import { callableClass } from './callable-class.js';
import type { ValueReader } from './lookup.js';
import {
  asMessages,
  type BasePromptTemplate,
  bodyOf,
  callOnce,
  createPrompt,
  type HasAsyncMethod,
  joinBodies,
  type PromptBody,
} from './prompt.js';
import { openScope, type RenderState, type VariableScope, type Writer } from './render-state.js';
import type { TemplateFormat } from './syntax.js';
import { compileText, type PromptOptions } from './text-prompt.js';
import type { NamesIn } from './variable-names.js';

interface ExampleSelector {
  selectExamples(values: never): readonly object[] | Promise<readonly object[]>;
}

/** Just the method that a render calls, since a selector's others may be async when it is not. */
type SelectMethod<Selector> = Pick<Selector, keyof Selector & 'selectExamples'>;

interface ExampleFields<Selector = ExampleSelector> {
  examples?: readonly object[];
  /** Picks the examples for each render, in place of `examples`. */
  exampleSelector?: Selector & ExampleSelector;
  examplePrompt: BasePromptTemplate;
}

/** Each example is the variables of one render of `examplePrompt`, so braces in it are only text. */
function exampleScopes({ examples, exampleSelector }: ExampleFields): ValueReader<VariableScope[]> {
  if (!examples === !exampleSelector) throw new InputError('Pass either examples or an exampleSelector.');
  return (scope, state) => {
    const chosen = exampleSelector
      ? callOnce(state, exampleSelector, () => exampleSelector.selectExamples(scope.value as never))
      : examples;
    if (!Array.isArray(chosen)) throw new InputError('The examples must be a list.');
    return chosen.map((example) => openScope(undefined, example));
  };
}

interface FewShotFields<Selector = ExampleSelector> extends ExampleFields<Selector> {
  prefix?: string;
  suffix?: string;
  /** Default: a blank line. */
  exampleSeparator?: string;
}

/** The prefix, the examples' texts and the suffix. As in LangChain, even an empty prefix or suffix gets its separator. */
function fewShotText(
  fields: FewShotFields & PromptOptions,
  textsOf: (example: VariableScope, state: RenderState) => string[],
): PromptBody {
  const { prefix = '', suffix = '', exampleSeparator = '\n\n' } = fields;
  const scopes = exampleScopes(fields);
  const write: Writer = (text, scope, state) => {
    const examples = scopes(scope, state).flatMap((example) => textsOf(example, state));
    return [text, ...examples, ''].join(exampleSeparator);
  };
  const middle = { variables: [], required: [], write, isText: true };
  return joinBodies([compileText(prefix, fields), middle, compileText(suffix, fields)], true);
}

interface FewShotPromptTemplateClass {
  new <
    Prefix extends string = '',
    Suffix extends string = '',
    Format extends TemplateFormat = 'f-string',
    Given extends object = object,
    Selector = unknown,
  >(
    fields: FewShotFields<Selector> & PromptOptions<Format, Given> & { prefix?: Prefix; suffix?: Suffix },
  ): BasePromptTemplate<
    Exclude<NamesIn<Prefix, Format> | NamesIn<Suffix, Format>, keyof Given>,
    HasAsyncMethod<Given & SelectMethod<Selector>>
  >;
}

/** A text template with examples in it. `Name` is the names of its variables. */
export type FewShotPromptTemplate<Name extends string = never> = BasePromptTemplate<Name>;

/** A prefix, the examples and a suffix, with the separator between them. */
export const FewShotPromptTemplate = callableClass<FewShotPromptTemplateClass>(
  (fields: FewShotFields & PromptOptions) => {
    const example = bodyOf(fields.examplePrompt);
    if (!example?.isText) throw new InputError("examplePrompt must be one of Cuecard's PromptTemplates.");
    return createPrompt(
      fewShotText(fields, (values, state) => [example.write('', values, state)]),
      fields,
    );
  },
);

/** A template that renders its examples as messages. */
export type FewShotChatMessagePromptTemplate = BasePromptTemplate;

/** The messages of `examplePrompt`, once for each example. Only `format` uses `prefix` and `suffix`. */
export const FewShotChatMessagePromptTemplate = callableClass<
  new <Selector = unknown>(
    fields: FewShotFields<Selector> & PromptOptions,
  ) => BasePromptTemplate<never, HasAsyncMethod<SelectMethod<Selector>>>
>((fields: FewShotFields & PromptOptions) => {
  const example = bodyOf(fields.examplePrompt);
  if (!example) throw new InputError("examplePrompt must be one of Cuecard's templates.");
  const scopes = exampleScopes(fields);
  const writeExample = asMessages(example).write;
  const write: Writer = (start, scope, state) =>
    scopes(scope, state).reduce((text, values) => writeExample(text, values, state), start);
  const { write: format } = fewShotText(fields, (values, state) => {
    const messages: Message[] = [];
    state.messages = messages;
    writeExample('', values, state);
    state.messages = undefined;
    return messages.map(textOf);
  });
  return createPrompt({ variables: [], required: [], write, format, isText: false }, fields);
});
