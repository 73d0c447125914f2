import type { ReactNode } from 'react';
import { TextField } from '../ui/index.js';

/** The columns for the input and the expected answer, as typed. */
export interface Columns {
  input: string;
  expected: string;
}

interface Props {
  columns: Columns;
  onColumns(columns: Columns): void;
  onFile(file: File | undefined): void;
}

export const USUAL_COLUMNS: Columns = { input: '', expected: '' };

export function FileOfRowsFields({ columns, onColumns, onFile }: Props): ReactNode {
  return (
    <>
      <TextField
        label="File of rows"
        type="file"
        required
        accept=".csv,.tsv,.txt,.json,.jsonl"
        hint="A spreadsheet saved as CSV, with columns for the input and the expected answer. Other columns are variables."
        // A browser reports no change when the same name is picked again, though the file may have been mended.
        onClick={({ currentTarget }) => {
          currentTarget.value = '';
          onFile(undefined);
        }}
        onInput={(event) => onFile(event.currentTarget.files?.[0])}
      />
      <div className="columns triples">
        <TextField
          label="Input column"
          placeholder="input"
          value={columns.input}
          onChange={(input) => onColumns({ ...columns, input })}
        />
        <TextField
          label="Expected column"
          placeholder="expected"
          value={columns.expected}
          onChange={(expected) => onColumns({ ...columns, expected })}
        />
      </div>
    </>
  );
}

/** A file and its columns, as the fields of a request. */
export async function readFileOfRows(file: File, { input, expected }: Columns): Promise<object> {
  return {
    file: { name: file.name, text: await readText(file) },
    input: input.trim() || undefined,
    expected: expected.trim() || undefined,
  };
}

/** Any other encoding than UTF-8 is refused, since reading it as that would quietly change its letters. */
async function readText(file: File): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. In a spreadsheet, save it as “CSV UTF-8”.`);
  }
}
