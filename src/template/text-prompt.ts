import { InputError } from '../core/index.js';
import { compileProgram, type TemplateOptions } from './compile.js';
import { optionalNames } from './declarations.js';
import { inspectTree } from './inspect.js';
import { parseTemplate } from './parse.js';
import { type BasePromptTemplate, type Body, bodyOf, createPrompt, type InputOptions, standIn } from './prompt.js';
import { endMessage, type Run, type Speak, type Speaker, type Writer } from './run.js';
import { enter, type Scope } from './scope.js';
import type { TemplateFormat, TemplateNode } from './syntax.js';
import type { NamesIn, NamesOf } from './variable-names.js';
import { ask, type Waits } from './waiting.js';

export interface PromptOptions<Format = TemplateFormat, Given extends object = object, Declared = unknown>
  extends InputOptions<Given>,
    Pick<TemplateOptions, 'partials' | 'missing'> {
  /** Default: `f-string`. */
  templateFormat?: Format;
  variables?: Declared & InputOptions['variables'];
}

/** The names still to be passed, once partial variables and declarations have had their say. */
export type Unfilled<Name extends string, Given, Declared> = Exclude<
  Name,
  keyof Given | { [Key in keyof Declared]: Declared[Key] extends MayBeLeftOut ? Key : never }[keyof Declared]
>;

type MayBeLeftOut = { default: unknown } | { required: false };

export type PromptTemplate<Input extends string | object = never, Async extends boolean = false> = BasePromptTemplate<
  NamesOf<Input>,
  Async
> & { readonly template?: string };

export interface FromTemplate {
  fromTemplate<
    Source extends string,
    Format extends TemplateFormat = 'f-string',
    Given extends object = object,
    const Declared = unknown,
  >(
    template: Source,
    options?: PromptOptions<Format, Given, Declared>,
  ): PromptTemplate<Unfilled<NamesIn<Source, Format>, Given, Declared>, Waits<Given>>;
  fromTemplate<Input extends object>(template: string, options?: PromptOptions): PromptTemplate<Input>;
}

interface PromptTemplateClass extends FromTemplate {
  new <
    Source extends string,
    Format extends TemplateFormat = 'f-string',
    Given extends object = object,
    const Declared = unknown,
  >(
    fields: PromptOptions<Format, Given, Declared> & { template: Source },
  ): PromptTemplate<Unfilled<NamesIn<Source, Format>, Given, Declared>, Waits<Given>>;
  new <Input extends object>(fields: PromptOptions & { template: string }): PromptTemplate<Input>;
}

function fromTemplate(template: string, options: PromptOptions = {}): PromptTemplate {
  return Object.assign(createPrompt(compileText(template, options), options), { template });
}

/** A template for one text. As messages, it is the user's. */
export const PromptTemplate = standIn<PromptTemplateClass>(
  (fields: PromptOptions & { template: string }) => fromTemplate(fields.template, fields),
  { fromTemplate },
);

export type TextBody = Body & { write: Writer };

export function compileText(source: string, options: PromptOptions): TextBody {
  const { templateFormat = 'f-string', partials, missing, variables = {} } = options;
  const tree = parseTemplate(source, templateFormat).map(historyAsVariable);
  const { inputs, write } = compileProgram(tree, { partials, missing, optional: optionalNames(variables) });
  // A name seen only inside a loop is taken for a field of its items, as LangChain takes it.
  const uses = inputs.variables.length > inputs.required.length ? inspectTree(tree).variables : [];
  const fields = new Set(uses.filter(({ scoped }) => scoped).map(({ name }) => name));
  for (const { name, scoped } of uses) if (!scoped) fields.delete(name);
  const names = inputs.variables.filter((name) => !fields.has(name));
  return { variables: names, required: inputs.required, write, speak: speaking(write) };
}

/** These templates are given no history apart from their variables, so the bare tag can only mean one. */
function historyAsVariable(node: TemplateNode): TemplateNode {
  if (node.type === 'block') {
    return { ...node, body: node.body.map(historyAsVariable), otherwise: node.otherwise?.map(historyAsVariable) };
  }
  const isBare = node.type === 'helper' && node.name === 'history' && node.args.length === 0;
  return isBare ? { type: 'value', path: { type: 'path', keys: ['history'] } } : node;
}

/** Makes text a message. Since the caller listed it as one, it stays one even if it comes out empty. */
export function speaking(write: Writer, speaker: Speaker = { role: 'user' }): Speak {
  return (scope, run, draft) => {
    const count = draft.messages.length;
    draft.speaker = speaker;
    const text = write('', scope, run);
    endMessage(text, run, draft, draft.messages.length === count);
  };
}

/** Several texts as one. */
export function joinTexts(bodies: readonly Omit<TextBody, 'speak'>[]): TextBody {
  const write: Writer = (start, scope, run) => bodies.reduce((text, body) => body.write(text, scope, run), start);
  return { ...inputsOf(bodies), write, speak: speaking(write) };
}

export function inputsOf(bodies: readonly Omit<Body, 'speak'>[]): Pick<Body, 'variables' | 'required'> {
  return {
    variables: [...new Set(bodies.flatMap(({ variables }) => variables))],
    required: [...new Set(bodies.flatMap(({ required }) => required))],
  };
}

export interface ExampleSelector {
  selectExamples(values: never): readonly object[] | Promise<readonly object[]>;
}

/** Just the method that a render calls, since a selector's others may be async when it is not. */
export type Selection<Selector> = Pick<Selector, keyof Selector & 'selectExamples'>;

export interface ExampleFields<Selector = ExampleSelector> {
  examples?: readonly object[];
  /** Picks the examples for each render, in place of `examples`. */
  exampleSelector?: Selector & ExampleSelector;
  examplePrompt: BasePromptTemplate;
}

/** Each example is the variables of one render of `examplePrompt`, so braces in it are only text. */
export function exampleScopes({ examples, exampleSelector }: ExampleFields): (scope: Scope, run: Run) => Scope[] {
  if (!examples === !exampleSelector) throw new InputError('Pass either examples or an exampleSelector.');
  return (scope, run) => {
    const chosen = exampleSelector
      ? ask(run, exampleSelector, () => exampleSelector.selectExamples(scope.value as never))
      : examples;
    if (!Array.isArray(chosen)) throw new InputError('The examples must be a list.');
    return chosen.map((example) => enter(undefined, example));
  };
}

interface FewShotFields<Selector = ExampleSelector> extends ExampleFields<Selector> {
  /** Default: a blank line. */
  exampleSeparator?: string;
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
    Waits<Given & Selection<Selector>>
  >;
}

export type FewShotPromptTemplate<Name extends string = never> = BasePromptTemplate<Name>;

/** A prefix, the examples and a suffix, with the separator between them. */
export const FewShotPromptTemplate = standIn<FewShotPromptTemplateClass>(
  (fields: FewShotFields & PromptOptions & { prefix?: string; suffix?: string }) => {
    const { prefix = '', suffix = '', exampleSeparator = '\n\n' } = fields;
    const writeExample = bodyOf(fields.examplePrompt)?.write;
    if (!writeExample) throw new InputError("examplePrompt must be one of Cuecard's PromptTemplates.");
    const scopes = exampleScopes(fields);
    const write: Writer = (start, scope, run) => {
      const examples = scopes(scope, run);
      let text = prefix && (examples.length > 0 || suffix) ? start + exampleSeparator : start;
      for (const [index, example] of examples.entries()) {
        text = writeExample(text, example, run);
        if (suffix || index < examples.length - 1) text += exampleSeparator;
      }
      return text;
    };
    const middle = { variables: [], required: [], write };
    return createPrompt(joinTexts([compileText(prefix, fields), middle, compileText(suffix, fields)]), fields);
  },
);
