import { callableClass } from './callable-class.js';
import { compileWithPartials, type TemplateOptions } from './compile.js';
import { inspectTree } from './inspect.js';
import { parseTemplate } from './parse.js';
import {
  type BasePromptTemplate,
  createPrompt,
  type HasAsyncMethod,
  type InputOptions,
  type PromptBody,
} from './prompt.js';
import type { TemplateFormat, TemplateNode } from './syntax.js';
import { optionalNames, type VariableDeclarations } from './values.js';
import type { NamesIn, NamesOf } from './variable-names.js';

/** Options of the LangChain-style templates. */
export interface PromptOptions<Format = TemplateFormat, Given extends object = object, Declared = unknown>
  extends InputOptions<Given>,
    Pick<TemplateOptions, 'partials' | 'missing'> {
  /** Default: `f-string`. */
  templateFormat?: Format;
  variables?: Declared & VariableDeclarations;
}

/** The variables that have no partial value and no default, and are not optional. */
export type RequiredNames<Name extends string, Given, Declared> = Exclude<
  Name,
  keyof Given | { [Key in keyof Declared]: Declared[Key] extends MayBeLeftOut ? Key : never }[keyof Declared]
>;

type MayBeLeftOut = { default: unknown } | { required: false };

/** A template that renders to text. `Input` is the names of its variables, or an object with those keys. */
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
  ): PromptTemplate<RequiredNames<NamesIn<Source, Format>, Given, Declared>, HasAsyncMethod<Given>>;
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
  ): PromptTemplate<RequiredNames<NamesIn<Source, Format>, Given, Declared>, HasAsyncMethod<Given>>;
  new <Input extends object>(fields: PromptOptions & { template: string }): PromptTemplate<Input>;
}

function fromTemplate(template: string, options: PromptOptions = {}): PromptTemplate {
  return Object.assign(createPrompt(compileText(template, options), options), { template });
}

/**
 * A template for one text, as in LangChain. Rendered as messages, it is one user message.
 *
 * @example
 * PromptTemplate.fromTemplate('Summarise: {text}').format({ text });
 */
export const PromptTemplate = callableClass<PromptTemplateClass>(
  (fields: PromptOptions & { template: string }) => fromTemplate(fields.template, fields),
  { fromTemplate },
);

export function compileText(source: string, options: PromptOptions): PromptBody {
  const { templateFormat = 'f-string', partials, missing, variables = {} } = options;
  const tree = parseTemplate(source, templateFormat).map(historyAsVariable);
  const { inputs, write } = compileWithPartials(tree, { partials, missing, optional: optionalNames(variables) });
  // A name seen only inside a loop is taken for a field of its items, as LangChain takes it.
  const uses = inputs.variables.length > inputs.required.length ? inspectTree(tree).variables : [];
  const fields = new Set(uses.filter(({ scoped }) => scoped).map(({ name }) => name));
  for (const { name, scoped } of uses) if (!scoped) fields.delete(name);
  const names = inputs.variables.filter((name) => !fields.has(name));
  return { variables: names, required: inputs.required, write, isText: true };
}

/** These templates are given no history apart from their variables, so the bare tag can only mean one. */
function historyAsVariable(node: TemplateNode): TemplateNode {
  if (node.type === 'block') {
    return { ...node, body: node.body.map(historyAsVariable), otherwise: node.otherwise?.map(historyAsVariable) };
  }
  const isBare = node.type === 'helper' && node.name === 'history' && node.args.length === 0;
  return isBare ? { type: 'value', path: { type: 'path', keys: ['history'] } } : node;
}
