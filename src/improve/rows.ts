// The data's rows as the search sees them: what each asks, and how it would read as an example.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CuecardError, type Message, textOf } from '../core/index.js';
import { isRecord, own, parseJson } from '../data/index.js';
import { type DataRow, type Dataset, labelsIn, structured } from '../datasets/index.js';
import type { EvalEngine } from '../evals/index.js';
import { type PreparedCall, type PreparedVersion, variablesOf } from '../evals/internal.js';
import { compilePrompt, type PromptVersion } from '../prompt/index.js';
import { expectedOutputReader } from './expected.js';
import { questionOf, type Splittable } from './split.js';

export interface Case extends Splittable {
  data: DataRow;
  /** The baseline's call. A candidate's is the same with another prompt. */
  call: PreparedCall;
  /** The variables that the prompt reads, and the input. Other columns, such as an id, reach no model. */
  values: Record<string, unknown>;
  /** Its expected value, if that makes a whole, valid output. */
  expectedOutput?: unknown;
  /** Whether it is one of the examples that the prompt has already. */
  isExample?: boolean;
}

export type Baseline = PreparedVersion & { version: PromptVersion };

/** The rows that the baseline can run on. */
export function toRows(dataset: Dataset, { version, calls, schema }: Baseline, groupBy?: string): Case[] {
  const groups = groupBy ? labelsIn(dataset, groupBy) : [];
  const names = compilePrompt(version).template.usesAll ? undefined : variablesOf(version);
  const readExpected = expectedOutputReader(dataset, schema);
  return dataset.rows.flatMap((data, index) => {
    const call = calls[index] as PreparedCall | CuecardError;
    if (call instanceof CuecardError) return [];
    const { context = {}, history } = call.options;
    const variables = (names ?? Object.keys(context)).map((name) => [name, own(context, name)]);
    const given = [...variables, ['history', history], ['input', call.input]].filter(([, value]) => value != null);
    const values = Object.fromEntries(given);
    const expectedOutput = readExpected(data.expected);
    return { data, call, values, expectedOutput, question: questionOf(values), group: questionOf(groups[index]) };
  });
}

/** What a row's call sends, without the prompt's examples. */
export async function messagesOf(cuecard: EvalEngine, { version }: Baseline, { call }: Case): Promise<Message[]> {
  const { messages, stable } = await cuecard.render(call.target, call.input, call.options);
  return messages.toSpliced(stable - 2 * (version.examples?.length ?? 0), 2 * (version.examples?.length ?? 0));
}

/** Finds the prompt's examples among the rows. One may give a row's last message, its values, or only some of them. */
export async function markExamples(cuecard: EvalEngine, baseline: Baseline, rows: readonly Case[]): Promise<void> {
  const inputs = (baseline.version.examples ?? []).flatMap(({ input }) => [input, structured(input)]);
  if (inputs.length === 0) return;
  const examples = new Set(inputs.map((input) => questionOf(input)));
  const varying = varyingValues(rows);
  // The values that varied when an example was made may not be those that vary now.
  const named = new Map(inputs.filter(isRecord).map((input) => [Object.keys(input).join(), Object.keys(input)]));
  for (const [index, row] of rows.entries()) {
    // Rendering waits for nothing, and a server has other requests to answer.
    if (index % 500 === 0) await nextTurn();
    const asked = (await messagesOf(cuecard, baseline, row)).slice(-1).map(textOf).join('');
    const parts = [...named.values()]
      .filter((names) => names.length > 0 && names.every((name) => Object.hasOwn(row.values, name)))
      .map((names) => Object.fromEntries(names.map((name) => [name, row.values[name]])));
    const forms = [asked, parseJson(asked), row.values, varying(row), ...parts];
    row.isExample = forms.some((form) => form !== undefined && examples.has(questionOf(form)));
  }
}

/**
 * The input that each row would have as an example: its last message, or else, where earlier messages differ from row to
 * row too, its values. Empty when no user message follows the examples, since the last example would then end the call.
 */
export async function exampleInputs(
  cuecard: EvalEngine,
  baseline: Baseline,
  rows: readonly Case[],
): Promise<Map<Case, unknown>> {
  const asked = new Map<Case, string>();
  const leadIns = new Set<string>();
  for (const row of rows) {
    const messages = await messagesOf(cuecard, baseline, row);
    const last = messages.pop();
    if (last?.role !== 'user') return new Map();
    const isText = typeof last.content === 'string' || last.content.every(({ type }) => type === 'text');
    if (!isText || row.call.options.history?.length) continue;
    asked.set(row, textOf(last));
    leadIns.add(JSON.stringify(messages));
  }
  if (leadIns.size === 1) return asked;
  const varying = varyingValues(rows);
  return new Map(Array.from(asked.keys(), (row) => [row, varying(row)]));
}

function varyingValues(rows: readonly Case[]): (row: Case) => Record<string, unknown> {
  const first = rows[0]?.values ?? {};
  const isSame = (name: string): boolean =>
    rows.every(({ values }) => JSON.stringify(values[name]) === JSON.stringify(first[name]));
  const constant = Object.keys(first).filter(isSame);
  return ({ values }) => Object.fromEntries(Object.entries(values).filter(([name]) => !constant.includes(name)));
}
