import { InputError } from '../core/index.js';
import { remember } from '../data/index.js';
import type { PromptContent } from '../prompt/index.js';
import type { RunContent, RunRecord, RunSetup } from './schemas.js';

export interface CaptureOptions {
  /** `metrics` stores no input, variables, output or error text. Default `full`, or CUECARD_CAPTURE. */
  capture?: 'full' | 'metrics';
  /**
   * Rewrites each piece of text before it is stored or leaves the process: input, variables, output, every attempt,
   * instructions, an unsaved prompt and the error's message. Numbers are offered as text too. `path` says where it stands, as in
   * `variables.customer.email`. The keys of an object in the input, a variable or the output are offered too, with the
   * object's path and `{}`. If it throws, the run is stored without content.
   */
  redact?: (text: string, path: string) => string;
}

/** Limits what a record holds. */
export type Capture = (record: RunRecord) => RunRecord;

/** Where keys are data too, as in a table by email address. Elsewhere they are the record's own, or variables' names. */
const USERS_DATA = /^(input|output|expected|variables\.|draft\.examples\.)/;

export function createCapture(
  { capture = 'full', redact }: CaptureOptions,
  onError: (error: unknown) => void,
): Capture {
  if (capture !== 'full' && capture !== 'metrics') {
    throw new InputError(`\`capture\` must be 'full' or 'metrics', not ${JSON.stringify(capture)}.`);
  }
  if (capture === 'metrics') return withoutContent;
  if (!redact) return (record) => record;

  const clean = (value: unknown, path: string): unknown => {
    if (typeof value === 'string' || typeof value === 'number') {
      const text = redact(String(value), path);
      if (typeof text !== 'string') throw new InputError('The `redact` hook must return text.');
      return text === String(value) ? value : text;
    }
    if (Array.isArray(value)) return value.map((item) => clean(item, path));
    if (typeof value !== 'object' || value === null) return value;
    const entries = new Map<string, unknown>();
    for (const [key, item] of Object.entries(value)) {
      const name = USERS_DATA.test(path) ? (clean(key, `${path}{}`) as string) : key;
      entries.set(
        entries.has(name) ? `${name} (${entries.size + 1})` : name,
        clean(item, path ? `${path}.${key}` : key),
      );
    }
    return Object.fromEntries(entries);
  };

  const cleanDraft = (draft: PromptContent): PromptContent => {
    const { template, examples, variables, description, metadata } = draft;
    const texts = clean({ template, examples, description, metadata }, 'draft') as PromptContent;
    const defaults = Object.entries(variables ?? {}).map(([name, variable]) => [
      name,
      { ...variable, default: clean(variable.default, `variables.${name}`) },
    ]);
    return { ...draft, ...texts, variables: variables && Object.fromEntries(defaults) };
  };

  const cleanPointer = (path: string): string => path.replace(/[^/]+/g, (key) => clean(key, 'output{}') as string);

  // Runs share their setup, and a store keeps it once for as long as they still do.
  const setups = new WeakMap<RunSetup, RunSetup>();
  const cleanSetup = (setup: RunSetup): RunSetup =>
    remember(setups, setup, () => ({
      ...setup,
      instructions: clean(setup.instructions, 'instructions') as string,
      draft: setup.draft && cleanDraft(setup.draft),
    }));

  return (record) => {
    try {
      const { setup, ...rest } = record.content ?? {};
      const content = { ...(clean(rest, '') as RunContent), ...(setup && { setup: cleanSetup(setup) }) };
      const error = record.error && { ...record.error, message: clean(record.error.message, 'error') as string };
      const repairs = record.repairs.map((repair) => ({ ...repair, path: cleanPointer(repair.path) }));
      return { ...record, content, error, repairs };
    } catch (error) {
      onError(error);
      return withoutContent(record);
    }
  };
}

/** An error's message can quote the reply or the input, and a repair's path its keys, so only their kinds are kept. */
function withoutContent(record: RunRecord): RunRecord {
  const repairs = record.repairs.map((repair) => ({ ...repair, path: '' }));
  return { ...record, content: null, repairs, error: record.error && { ...record.error, message: record.error.code } };
}
