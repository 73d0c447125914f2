import type { RunContent, RunRecord, RunSetup } from '../agent/index.js';
import { InputError } from '../core/index.js';

export interface CaptureOptions {
  /** `metrics` stores no input, variables, output or error text. Default `full`, or CUECARD_CAPTURE. */
  capture?: 'full' | 'metrics';
  /**
   * Rewrites each piece of text before it is stored or leaves the process: input, variables, output, every attempt,
   * instructions and the error's message. Numbers are offered as text too. `path` says where it stands, as in
   * `variables.customer.email`. If it throws, the run is stored without content.
   */
  redact?: (text: string, path: string) => string;
}

/** The function that limits what a record holds. */
export function createCapture(
  { capture = 'full', redact }: CaptureOptions,
  onError: (error: unknown) => void,
): (record: RunRecord) => RunRecord {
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
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, clean(item, path ? `${path}.${key}` : key)]),
    );
  };

  // Runs share their setup, and a store keeps it once for as long as they still do.
  const setups = new WeakMap<RunSetup, RunSetup>();
  const cleanSetup = (setup: RunSetup): RunSetup => {
    const cleaned = setups.get(setup) ?? {
      ...setup,
      instructions: clean(setup.instructions, 'instructions') as string,
    };
    setups.set(setup, cleaned);
    return cleaned;
  };

  return (record) => {
    try {
      const { setup, ...rest } = record.content ?? {};
      const content = { ...(clean(rest, '') as RunContent), ...(setup && { setup: cleanSetup(setup) }) };
      const error = record.error && { ...record.error, message: clean(record.error.message, 'error') as string };
      return { ...record, content, error };
    } catch (error) {
      onError(error);
      return withoutContent(record);
    }
  };
}

/** An error's message can quote the reply or the input, so only its code is kept. */
function withoutContent(record: RunRecord): RunRecord {
  return { ...record, content: null, error: record.error && { ...record.error, message: record.error.code } };
}
