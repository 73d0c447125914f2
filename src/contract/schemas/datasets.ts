import { z } from 'zod';
import { Message } from '../../record/schemas.js';
import { anything, documentedAs, integerFrom, jsonObject, number, object, storedText, text } from './common.js';
import { runFilter } from './runs.js';

const NAME = String.raw`(?!\s)[^\p{C}@]{1,255}(?<!\s)`;

export const datasetName = text.regex(
  new RegExp(`^${NAME}$`, 'u'),
  'must have 1 to 255 printable characters, no "@", and no space at either end',
);
export const datasetRef = text.regex(
  new RegExp(String.raw`^${NAME}(@(latest|v?\d{1,9}))?$`, 'u'),
  "must be a dataset's name, or a name and a revision, as in golden@3",
);

export const NewDatasetRow = object({
  input: anything.optional(),
  variables: jsonObject,
  expected: anything.optional(),
  /** Set when the values are a spreadsheet's text, which an eval types for each version. */
  delimiter: text.length(1).optional(),
  /** The run that it copies, and that run's unit. Erasing the unit deletes the row. */
  run: storedText.max(512).optional(),
  unit: text.optional(),
  /** Set on a copy of a run: what else shaped its call. */
  setup: z
    .object({
      tenant: text.optional(),
      history: z.array(Message).optional(),
      instructions: text.optional(),
      output: jsonObject.nullable().optional(),
      tools: z.array(z.object({ name: text, description: text.optional(), parameters: jsonObject })).optional(),
    })
    .optional(),
  /** The run's model, its answer, and the tools that it called first. */
  model: text.optional(),
  output: anything.optional(),
  expectedCalls: z.array(anything).optional(),
});
export const DatasetRow = object({
  ...NewDatasetRow.shape,
  /** A hash of its call, its expected value and its unit. */
  id: text,
});

export const DatasetRevision = object({
  name: text,
  revision: number,
  /** Milliseconds since the epoch. */
  createdAt: number,
  createdBy: text,
  note: text.optional(),
  /** The rows that it has now. */
  rowCount: number,
  /** The rows that it has lost since it was made: they were erased, or left out of an export. */
  missing: number,
  /** How it differs from the revision before it. */
  added: number,
  removed: number,
});

export const DatasetChange = object({
  name: text,
  /** If nothing was added or removed, the one that was the newest already. */
  revision: number,
  rowCount: number,
  added: number,
  removed: number,
  /** Rows that the dataset had already, or that were given twice. */
  duplicates: number,
  warnings: z.array(text),
});

/** A filter of runs, by default live ones. With `limit`, only the newest. */
export const RunSelection = z.strictObject({ ...runFilter, limit: integerFrom(1).optional() });
export type RunSelection = z.input<typeof RunSelection>;

/** Where `add` takes its rows from: one of `rows`, `file`, `runs` and `run`. */
export const datasetSource = {
  rows: z.array(z.custom<object>()).readonly().optional().describe('Objects with a key for each column.'),
  file: z.strictObject({ name: text.optional(), text }).optional().describe('A CSV, JSON Lines or JSON file.'),
  input: text.optional().describe("The input's column, if it has another name."),
  expected: text.optional().describe("The expected value's column, if it has another name."),
  runs: documentedAs<RunSelection>('RunSelection').optional(),
  run: text.optional().describe("One run's id."),
};
