import type { VariableDeclaration } from '../../../src/template/index.js';
import type { Binding, PromptContent } from '../api/index.js';
import { asText } from '../wording/index.js';
import { fromValueText, toValueText, type ValueText, valueProblem } from './value-text.js';

export interface VariableRow extends Omit<VariableDeclaration, 'default'> {
  name: string;
  default?: ValueText;
}

/** A prompt as it is being typed. Every field of a version has a place here, and half-typed JSON does too. */
export interface PromptForm extends Record<Exclude<keyof PromptContent, 'partials'> | NumberSetting, unknown> {
  template: string;
  examples: { input: ValueText; output: ValueText }[];
  variables: VariableRow[];
  output: string;
  bind: Binding;
  description: string;
  model: string;
  temperature: string;
  topP: string;
  maxOutputTokens: string;
  /** The settings that have no box of their own. */
  settings: string;
  tools: string;
  signals: string;
  metadata: string;
  partials: NonNullable<PromptContent['partials']>;
}

export type NumberSetting = 'temperature' | 'topP' | 'maxOutputTokens';

export const FIELD_NAMES: Record<keyof PromptForm, string> = {
  template: 'Template',
  partials: 'Partials',
  examples: 'Examples',
  variables: 'Variables',
  output: 'Output schema',
  bind: 'Binding',
  description: 'Description',
  model: 'Model',
  temperature: 'Temperature',
  topP: 'Top P',
  maxOutputTokens: 'Longest answer',
  settings: 'Model settings',
  tools: 'Tools',
  signals: 'Signals',
  metadata: 'Metadata',
};

/** The pins of text from other prompts. A partial that includes itself has a pin of version 0, made anew at each save. */
export function sharedTextOf({
  partials = {},
}: Pick<PromptContent, 'partials'>): [string, PromptForm['partials'][string]][] {
  return Object.entries(partials).filter(([, { version }]) => version > 0);
}

export function formOf(content: PromptContent = { template: '' }): PromptForm {
  const { temperature, topP, maxOutputTokens, ...settings } = content.settings ?? {};
  return {
    template: content.template,
    partials: Object.fromEntries(sharedTextOf(content)),
    examples: (content.examples ?? []).map(({ input, output }) => ({
      input: toValueText(input),
      output: toValueText(output),
    })),
    variables: Object.entries(content.variables ?? {}).map(([name, declared]) => ({
      ...declared,
      name,
      default: declared.default === undefined ? undefined : toValueText(declared.default),
    })),
    output: asText(content.output),
    bind: content.bind ?? {},
    description: content.description ?? '',
    model: [content.model ?? []].flat().join(', '),
    temperature: asText(temperature),
    topP: asText(topP),
    maxOutputTokens: asText(maxOutputTokens),
    settings: Object.keys(settings).length > 0 ? asText(settings) : '',
    tools: asText(content.tools),
    signals: asText(content.signals),
    metadata: asText(content.metadata),
  };
}

export type Reading = { content: PromptContent; problem?: undefined } | { content?: undefined; problem: string };

/** The content that a form spells, or the first reason why it spells none. The server checks what it means. */
export function readForm(form: PromptForm): Reading {
  try {
    return { content: contentOf(form) };
  } catch (error) {
    return { problem: (error as Error).message };
  }
}

function contentOf(form: PromptForm): PromptContent {
  const json = <K extends 'output' | 'settings' | 'tools' | 'signals' | 'metadata'>(key: K): PromptContent[K] =>
    (form[key].trim() ? readValue(FIELD_NAMES[key], { text: form[key], json: true }) : undefined) as PromptContent[K];
  const settings = json('settings') ?? {};
  if (settings.constructor !== Object)
    throw new Error(`${FIELD_NAMES.settings}: write them as an object, such as {"seed": 7}.`);
  const numbers = (['temperature', 'topP', 'maxOutputTokens'] as const).filter((key) => form[key].trim());
  return {
    template: form.template,
    partials: form.partials,
    examples: form.examples.map(({ input, output }, index) => ({
      input: readValue(`Example ${index + 1}`, input),
      output: readValue(`Example ${index + 1}`, output),
    })),
    variables: readVariables(form.variables),
    output: json('output'),
    bind: Object.fromEntries(
      Object.entries(form.bind).flatMap(([key, value]) => (value?.trim() ? [[key, value.trim()]] : [])),
    ),
    description: form.description || undefined,
    model: form.model.includes(',') ? form.model.split(/[\s,]+/).filter(Boolean) : form.model.trim() || undefined,
    settings: { ...Object.fromEntries(numbers.map((key) => [key, readNumber(form, key)])), ...settings },
    tools: json('tools'),
    signals: json('signals'),
    metadata: json('metadata'),
  };
}

function readValue(place: string, value: ValueText): unknown {
  const problem = valueProblem(value);
  if (problem) throw new Error(`${place}: ${problem}`);
  return fromValueText(value);
}

function readNumber(form: PromptForm, key: NumberSetting): number {
  // A comma before three digits could as well mark thousands.
  const number = Number(form[key].replace(/,(?!\d{3}\b)/, '.'));
  if (!Number.isFinite(number))
    throw new Error(`${FIELD_NAMES[key]}: “${form[key]}” is not a plain number, such as 0.7 or 2000.`);
  return number;
}

function readVariables(rows: readonly VariableRow[]): PromptContent['variables'] {
  const declared = new Map<string, VariableDeclaration>();
  for (const { name: typed, type, default: fallback, required, description } of rows) {
    const name = typed.trim();
    if (!name) throw new Error('Variables: one has no name yet.');
    if (declared.has(name)) throw new Error(`Variables: “${name}” is listed twice.`);
    const value = fallback && readValue(`The default of “${name}”`, fallback);
    declared.set(name, { type, default: value, required, description: description || undefined });
  }
  return Object.fromEntries(declared);
}
