import { InputError } from '../../core/index.js';
import { type JsonObject, objectOf } from '../../data/index.js';
import {
  compileTemplate,
  parseTemplate,
  printTemplate,
  type TemplateNode,
  type VariableDeclaration,
} from '../../template/index.js';
import { fromContent, fromJinja, fromMustache, mapLeaves, message, pathTo, placeholder, text } from '../templates.js';
import { isEmpty, requireList, requireRecord, requireText, withoutSecrets } from '../values.js';

/** What converting a prompt gathers beside its template. */
export interface Conversion {
  notes: string[];
  variables: Map<string, VariableDeclaration>;
}

const MESSAGE = /^(System|Human|AI|Chat)Message(PromptTemplate)?$/;

/** A serialized object: the name of its class, and its arguments. */
export function nodeOf(value: unknown): { kind: string; kwargs: JsonObject; serialized: boolean } {
  const { id, type, kwargs } = requireRecord(value, 'A LangChain object');
  return { kind: String(requireList(id, 'id').at(-1)), kwargs: objectOf(kwargs), serialized: type === 'constructor' };
}

/** LangChain gives a model the text of a string prompt as the user's message. */
export function fromPrompt(value: unknown, conversion: Conversion): TemplateNode[] {
  const isText = /^(FewShot)?PromptTemplate$/.test(nodeOf(value).kind);
  return isText ? message('user', convert(value, conversion)) : convert(value, conversion);
}

function convert(value: unknown, conversion: Conversion): TemplateNode[] {
  const { kind, kwargs, serialized } = nodeOf(value);
  if (!serialized) {
    throw new InputError(
      `LangChain did not write out the ${kind}'s content. Use its save() or serialize(), or put in what it formats to.`,
    );
  }
  readExtras(kwargs, conversion);
  const parse = (template: string): TemplateNode[] => parseAs(template, kwargs, conversion.notes);
  const each = (values: unknown[]): TemplateNode[] => values.flatMap((item) => convert(item, conversion));

  const [, speaker, isTemplate] = MESSAGE.exec(kind) ?? [];
  if (speaker) {
    if (!isEmpty(kwargs.tool_calls)) throw new InputError('A message holds tool calls, which a template cannot.');
    const body = isTemplate ? each([kwargs.prompt].flat()) : fromContent(kwargs.content, text);
    return message(speaker === 'Chat' ? kwargs.role : speaker, body);
  }
  switch (kind) {
    case 'PromptTemplate':
    case 'DictPromptTemplate':
      return fromContent([kwargs.template], parse);
    case 'ImagePromptTemplate':
      return fromContent([{ type: 'image_url', image_url: kwargs.template }], parse);
    case 'ChatPromptTemplate':
    case 'StructuredPrompt':
      return each(requireList(kwargs.messages, 'messages'));
    case 'MessagesPlaceholder': {
      const name = requireText(kwargs.variable_name, 'variable_name');
      if (kwargs.optional === true) conversion.variables.set(name, { required: false });
      if (kwargs.n_messages != null) conversion.notes.push(`All of "${name}" is inserted: n_messages is left out.`);
      return placeholder(name);
    }
    case 'FewShotPromptTemplate': {
      // As in LangChain, the examples are filled in first and the whole is then read as a template.
      const examples = filledExamples(kwargs, conversion).map((nodes) =>
        compileTemplate(printTemplate(nodes)).render({}),
      );
      const pieces = [
        requireText(kwargs.prefix ?? '', 'prefix'),
        ...examples,
        requireText(kwargs.suffix ?? '', 'suffix'),
      ];
      return parse(pieces.filter(Boolean).join(requireText(kwargs.example_separator ?? '\n\n', 'example_separator')));
    }
    case 'FewShotChatMessagePromptTemplate':
      return filledExamples(kwargs, conversion).flat();
    default:
      throw new InputError(`A ${kind} is not a prompt that can be imported. Export the prompt template alone.`);
  }
}

function readExtras(kwargs: JsonObject, { notes, variables }: Conversion): void {
  if (!isEmpty(kwargs.output_parser))
    notes.push('Its output parser is code, and is left out. Give it an output schema.');
  const given = objectOf(kwargs.partial_variables);
  const kept = withoutSecrets(given, []);
  for (const name of Object.keys(given)) {
    if (Object.hasOwn(kept, name)) variables.set(name, { default: kept[name] });
    else notes.push(`The partial variable "${name}" is code or may be a secret, so callers must send it.`);
  }
}

function parseAs(template: string, kwargs: JsonObject, notes: string[]): TemplateNode[] {
  const format = kwargs.template_format ?? 'f-string';
  if (format === 'mustache') return fromMustache(template, notes);
  if (format === 'jinja2') return fromJinja(template);
  if (format !== 'f-string') throw new InputError(`The template format "${format}" is unknown.`);
  // To LangChain's JavaScript `{x:.2f}` is a name, and it lists it as one. To its Python it is a format, and `{x[0]}` an item.
  const listed = new Set([kwargs.input_variables].flat());
  return mapLeaves(parseTemplate(template, 'f-string'), (node) => {
    const [written = ''] = node.type === 'value' ? node.path.keys : [];
    const [name = ''] = written.split(/[:!]/);
    if (node.type !== 'value' || listed.has(written)) return [node];
    if (name !== written) notes.push(`{${written}} loses its format. Send "${name}" already formatted.`);
    const keys = name.split(/[.[\]]/).filter(Boolean);
    return [{ ...node, path: listed.has(keys[0]) ? pathTo(...keys) : pathTo(name) }];
  });
}

/** Each example as text and role tags, with no variable left. */
function filledExamples(kwargs: JsonObject, { notes }: Conversion): TemplateNode[][] {
  if (kwargs.examples == null) throw new InputError('Its examples are chosen by code. List them under "examples".');
  const own: Conversion = { notes, variables: new Map() };
  const source = printTemplate(convert(kwargs.example_prompt, own));
  const template = compileTemplate(source);
  const defaults = Object.fromEntries([...own.variables].map(([name, variable]) => [name, variable.default]));
  const isText = nodeOf(kwargs.example_prompt).kind === 'PromptTemplate';
  return requireList(kwargs.examples, 'examples').map((example) => {
    const values = { ...defaults, ...requireRecord(example, 'examples') };
    if (isText) return text(template.render(values));
    return template.renderMessages(values).flatMap(({ role, content }) => message(role, fromContent(content, text)));
  });
}
