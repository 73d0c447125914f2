import { InputError } from '../../core/index.js';
import { compileTemplate, printTemplate } from '../../template/index.js';
import { type ModelFields, readModelConfig } from '../model-config.js';
import { type Converted, nameOf, type SourceDocument } from '../source.js';
import { asList, isEmpty, recordOrEmpty, textOrNone } from '../values.js';
import { fromLegacy, isLegacy } from './langchain-legacy.js';
import { type Conversion, fromPrompt, nodeOf } from './langchain-prompts.js';

export function isLangChain(value: Record<string, unknown>): boolean {
  return 'lc' in value || 'lc' in recordOrEmpty(value.manifest) || isLegacy(value);
}

/** Reads a serialized prompt as data: a class is told by its name, and none is ever loaded or made. */
export async function readLangChain({ source, value, position }: SourceDocument): Promise<Converted> {
  const conversion: Conversion = { notes: [], variables: new Map() };
  const { notes, variables } = conversion;
  const [first, ...after] = stepsOf(isLegacy(value) ? await fromLegacy(value, source) : (value.manifest ?? value));
  const template = printTemplate(fromPrompt(first, conversion));
  // Once one variable is declared, `check` takes any other for a misspelling.
  for (const name of variables.size > 0 ? compileTemplate(template).variables : []) {
    if (!variables.has(name)) variables.set(name, {});
  }
  const { schema_, schema = schema_, metadata, tags, description } = nodeOf(first).kwargs;
  const fields = readModel([...after, ...(isEmpty(value.model_config) ? [] : [value.model_config])], notes);
  const name = position === undefined ? nameOf(source) : `${nameOf(source)}/${position}`;
  return {
    prompt: {
      ...fields,
      ...readModelConfig({ schema }, notes),
      name,
      description: textOrNone(description),
      template,
      variables: Object.fromEntries(variables),
      metadata: { ...recordOrEmpty(metadata), ...(!isEmpty(tags) && { tags }), ...fields.metadata },
    },
    notes,
  };
}

function stepsOf(value: unknown): unknown[] {
  const { kind, kwargs } = nodeOf(value);
  if (kind !== 'RunnableSequence' && kind !== 'PromptPlayground') return [value];
  if (kwargs.first == null) throw new InputError(`The ${kind} has no "first" step, which should be the prompt.`);
  return [kwargs.first, ...asList(kwargs.middle ?? [], 'middle'), kwargs.last].filter(Boolean).flatMap(stepsOf);
}

/** The first chat model among the steps after the prompt, with what is bound to it. */
function readModel(steps: unknown[], notes: string[]): ModelFields {
  let fields: ModelFields | undefined;
  for (const step of steps.filter((item) => 'lc' in recordOrEmpty(item))) {
    const outer = nodeOf(step);
    const { kind, kwargs } = outer.kwargs.bound ? nodeOf(outer.kwargs.bound) : outer;
    const bound = outer.kwargs.bound
      ? { ...recordOrEmpty(outer.kwargs.config), ...recordOrEmpty(outer.kwargs.kwargs) }
      : {};
    if (/Chat|OpenAI/.test(kind)) fields ??= readModelConfig({ ...kwargs, ...bound }, notes, kind);
    else if (kind !== 'StrOutputParser') notes.push(`The step ${kind} is code, and is left out.`);
  }
  return fields ?? {};
}
