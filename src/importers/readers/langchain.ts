import { InputError } from '../../core/index.js';
import { type JsonObject, objectOf } from '../../data/index.js';
import { compileTemplate, printTemplate } from '../../template/index.js';
import { type ModelFields, readModelConfig } from '../model-config.js';
import { type ConvertedPrompt, promptNameOf, type Source, type SourceDocument } from '../source.js';
import { parseValues } from '../source-files.js';
import { isEmpty, requireList, requireRecord, requireText, textOrNone } from '../values.js';
import { type Conversion, fromPrompt, nodeOf } from './langchain-prompts.js';

export function isLangChain(value: Record<string, unknown>): boolean {
  return 'lc' in value || 'lc' in objectOf(value.manifest) || isSaveFormat(value);
}

/** Reads a serialized prompt as data: a class is told by its name, and none is ever loaded or made. */
export async function readLangChain({ source, value, position }: SourceDocument): Promise<ConvertedPrompt> {
  const conversion: Conversion = { notes: [], variables: new Map() };
  const { notes, variables } = conversion;
  const [first, ...after] = stepsOf(
    isSaveFormat(value) ? await fromSaveFormat(value, source) : (value.manifest ?? value),
  );
  const template = printTemplate(fromPrompt(first, conversion));
  // Once one variable is declared, `check` takes any other for a misspelling.
  for (const name of variables.size > 0 ? compileTemplate(template).variables : []) {
    if (!variables.has(name)) variables.set(name, {});
  }
  const { schema_, schema = schema_, metadata, tags, description } = nodeOf(first).kwargs;
  const fields = readModel([...after, ...(isEmpty(value.model_config) ? [] : [value.model_config])], notes);
  if (JSON.stringify(first).includes('"cache_control":')) notes.push('Its cache_control marks are left out.');
  const name = position === undefined ? promptNameOf(source) : `${promptNameOf(source)}/${position}`;
  return {
    prompt: {
      ...fields,
      ...readSchema(schema, notes),
      name,
      description: textOrNone(description),
      template,
      variables: Object.fromEntries(variables),
      metadata: { ...objectOf(metadata), ...(!isEmpty(tags) && { tags }), ...fields.metadata },
    },
    notes,
  };
}

/** LangChain saves a Pydantic or Zod schema as the name of its class, without its fields. */
function readSchema(schema: unknown, notes: string[]): ModelFields {
  const { lc, _def, def = _def } = objectOf(schema);
  if (lc === undefined && def === undefined) return readModelConfig({ schema }, notes);
  notes.push(
    'Its output schema is code (Pydantic or Zod), which LangChain does not save. Export the prompt with ' +
      '`Model.model_json_schema()` or `z.toJSONSchema(schema)` as its schema, or add one here.',
  );
  return {};
}

function stepsOf(value: unknown): unknown[] {
  const { kind, kwargs } = nodeOf(value);
  if (kind !== 'RunnableSequence' && kind !== 'PromptPlayground') return [value];
  if (kwargs.first == null) throw new InputError(`The ${kind} has no "first" step, which should be the prompt.`);
  return [kwargs.first, ...requireList(kwargs.middle ?? [], 'middle'), kwargs.last].filter(Boolean).flatMap(stepsOf);
}

/** The first chat model among the steps after the prompt, with what is bound to it. */
function readModel(steps: unknown[], notes: string[]): ModelFields {
  let fields: ModelFields | undefined;
  for (const step of steps.filter((item) => 'lc' in objectOf(item))) {
    const outer = nodeOf(step);
    const { kind, kwargs } = outer.kwargs.bound ? nodeOf(outer.kwargs.bound) : outer;
    const bound = outer.kwargs.bound ? { ...objectOf(outer.kwargs.config), ...objectOf(outer.kwargs.kwargs) } : {};
    if (/Chat|OpenAI/.test(kind)) fields ??= readModelConfig({ ...kwargs, ...bound }, notes, kind);
    else if (kind !== 'StrOutputParser') notes.push(`The step ${kind} is code, and is left out.`);
  }
  return fields ?? {};
}

/** The files of `prompt.save()` and `load_prompt()`, and saved chains. A saved model has a `_type` too, and no prompt. */
function isSaveFormat(value: JsonObject): boolean {
  return (
    /prompt|few_shot|^chat$|chain$/.test(String(value._type)) ||
    ('input_variables' in value && ('template' in value || 'template_path' in value))
  );
}

/** The same prompt as constructor JSON, with the files that it names read in. */
async function fromSaveFormat(fields: JsonObject, source: Source): Promise<JsonObject> {
  const { _type: type = 'prompt' } = fields;
  if (type === 'prompt') return textPrompt(fields, source);
  if (type === 'few_shot') return fewShotPrompt(fields, source);
  if (type === 'llm_chain') return chain(fields, source);
  if (type !== 'chat')
    throw new InputError(`A LangChain file of _type "${type}" is not a prompt that can be imported.`);
  const [first, ...more] = requireList(fields.messages, 'messages');
  if (more.length > 0) {
    throw new InputError('This form does not say whose each message is. Save the prompt with dumps() instead.');
  }
  return textPrompt(requireRecord(objectOf(first).prompt, 'prompt'), source);
}

async function chain({ prompt, llm }: JsonObject, source: Source): Promise<JsonObject> {
  const { _type: type, ...settings } = objectOf(llm);
  const model = node(/^openai(-chat)?$/.test(String(type)) ? 'OpenAI' : String(type), settings);
  const first = await fromSaveFormat(requireRecord(prompt, 'prompt'), source);
  return node('RunnableSequence', { first, last: type === undefined ? undefined : model });
}

function textPrompt(fields: JsonObject, source: Source): JsonObject {
  return node('PromptTemplate', { ...fields, template: requireText(textAt(fields, 'template', source), 'template') });
}

async function fewShotPrompt(fields: JsonObject, source: Source): Promise<JsonObject> {
  const { examples, example_prompt, example_prompt_path: path } = fields;
  const exampleSource = path == null ? source : source.relativeFile(requireText(path, 'example_prompt_path'));
  const examplePrompt = path == null ? example_prompt : (await parseValues(exampleSource))[0];
  return node('FewShotPromptTemplate', {
    ...fields,
    prefix: textAt(fields, 'prefix', source),
    suffix: textAt(fields, 'suffix', source),
    examples: typeof examples === 'string' ? await parseValues(source.relativeFile(examples)) : examples,
    example_prompt: textPrompt(requireRecord(examplePrompt, 'example_prompt'), exampleSource),
  });
}

function textAt(fields: JsonObject, key: string, source: Source): unknown {
  const path = fields[`${key}_path`];
  if (path == null) return fields[key];
  if (typeof path !== 'string' || !/\.txt$/i.test(path)) throw new InputError(`"${key}_path" must name a .txt file.`);
  return source.relativeFile(path).text();
}

function node(kind: string, kwargs: JsonObject): JsonObject {
  return { lc: 1, type: 'constructor', id: [kind], kwargs };
}
