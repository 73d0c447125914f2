import { InputError, type Message, textOf } from '../core/index.js';
import { defined, own } from '../data/index.js';
import type { Capture } from '../record/index.js';
import type { NewDatasetRow, StoreHandlers } from '../store/index.js';

/** Stores datasets under the limits that `capture` and `redact` put on runs. */
export function capturedDatasets(datasets: StoreHandlers['datasets'], capture: Capture): StoreHandlers['datasets'] {
  if (capture.keeps === 'all') return datasets;
  return {
    ...datasets,
    async addRows(input) {
      if (capture.keeps === 'none') {
        throw new InputError("A dataset is made of content, and with `capture: 'metrics'` none is stored.");
      }
      return datasets.addRows({ ...input, rows: input.rows.map((row) => redactRow(row, capture)) });
    },
  };
}

/** The hook sees each part at the path that it has in a run. */
function redactRow(row: NewDatasetRow, capture: Capture): NewDatasetRow {
  const { input, variables, expected, output, setup, expectedCalls } = row;
  const { history, instructions } = setup ?? {};
  const messages = Array.isArray(input) && input.some((item) => own(item, 'role')) ? (input as Message[]) : undefined;
  const call = { ...(messages ? { messages } : { input }), variables, history, instructions };
  const turns = setup ? [...(history ?? []), ...(messages ?? [])] : [];
  const kept = capture.parts([
    { ...call, expected, output, attempts: { toolCalls: expectedCalls } },
    // What it hides in these is masked in the row.
    { output: expected },
    { input: turns.filter(({ role }) => role === 'user').map(textOf) },
    { output: turns.filter(({ role }) => role === 'assistant').map(textOf) },
  ])?.[0];
  if (!kept) throw new InputError('No row was added, because the `redact` hook threw.');
  return defined({
    ...row,
    input: 'messages' in kept ? kept.messages : kept.input,
    variables: kept.variables,
    expected: kept.expected,
    output: kept.output,
    expectedCalls: kept.attempts.toolCalls,
    setup: setup && { ...setup, history: kept.history, instructions: kept.instructions },
  });
}
