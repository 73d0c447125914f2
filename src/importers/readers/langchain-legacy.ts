import { InputError } from '../../core/index.js';
import { parseValues } from '../documents.js';
import type { Source } from '../source.js';
import { asList, asRecord, asText, recordOrEmpty } from '../values.js';

type Fields = Record<string, unknown>;

/** The files of `prompt.save()` and `load_prompt()`, and saved chains. A saved model has a `_type` too, and no prompt. */
export function isLegacy(value: Fields): boolean {
  return (
    /prompt|few_shot|^chat$|chain$/.test(String(value._type)) ||
    ('input_variables' in value && ('template' in value || 'template_path' in value))
  );
}

/** The same prompt as constructor JSON, with the files that it names read in. */
export async function fromLegacy(fields: Fields, source: Source): Promise<Fields> {
  const { _type: type = 'prompt' } = fields;
  if (type === 'prompt') return textPrompt(fields, source);
  if (type === 'few_shot') return fewShotPrompt(fields, source);
  if (type === 'llm_chain') return chain(fields, source);
  if (type !== 'chat')
    throw new InputError(`A LangChain file of _type "${type}" is not a prompt that can be imported.`);
  const [first, ...more] = asList(fields.messages, 'messages');
  if (more.length > 0) {
    throw new InputError('This form does not say whose each message is. Save the prompt with dumps() instead.');
  }
  return textPrompt(asRecord(recordOrEmpty(first).prompt, 'prompt'), source);
}

async function chain({ prompt, llm }: Fields, source: Source): Promise<Fields> {
  const { _type: type, ...settings } = recordOrEmpty(llm);
  const model = node(/^openai(-chat)?$/.test(String(type)) ? 'OpenAI' : String(type), settings);
  const first = await fromLegacy(asRecord(prompt, 'prompt'), source);
  return node('RunnableSequence', { first, last: type === undefined ? undefined : model });
}

function textPrompt(fields: Fields, source: Source): Fields {
  return node('PromptTemplate', { ...fields, template: asText(textAt(fields, 'template', source), 'template') });
}

async function fewShotPrompt(fields: Fields, source: Source): Promise<Fields> {
  const { examples, example_prompt, example_prompt_path: path } = fields;
  const exampleSource = path == null ? source : source.neighbour(asText(path, 'example_prompt_path'));
  const examplePrompt = path == null ? example_prompt : (await parseValues(exampleSource))[0];
  return node('FewShotPromptTemplate', {
    ...fields,
    prefix: textAt(fields, 'prefix', source),
    suffix: textAt(fields, 'suffix', source),
    examples: typeof examples === 'string' ? await parseValues(source.neighbour(examples)) : examples,
    example_prompt: textPrompt(asRecord(examplePrompt, 'example_prompt'), exampleSource),
  });
}

function textAt(fields: Fields, key: string, source: Source): unknown {
  const path = fields[`${key}_path`];
  if (path == null) return fields[key];
  if (typeof path !== 'string' || !/\.txt$/i.test(path)) throw new InputError(`"${key}_path" must name a .txt file.`);
  return source.neighbour(path).text();
}

function node(kind: string, kwargs: Fields): Fields {
  return { lc: 1, type: 'constructor', id: [kind], kwargs };
}
