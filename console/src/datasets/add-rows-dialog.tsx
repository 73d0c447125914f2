import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { hasCode, inConsoleWords, queryClient, request } from '../api/index.js';
import { Checkbox, FormDialog, PromptField, Segments, SelectField, TextField } from '../ui/index.js';
import { count, whole } from '../wording/index.js';
import { FileOfRowsFields, readFileOfRows, USUAL_COLUMNS } from './file-of-rows.js';
import { datasetPath, firstDatasetOf, nameProblem } from './names.js';
import { announce } from './undo.js';

interface Props {
  /** The dataset to add to. Without it, the dialog asks for a name. */
  dataset?: string;
  prompt?: string;
  onClose(): void;
}

const WHICH_RUNS = [
  ['corrected', 'Corrected by a reviewer'],
  ['approved', 'Approved by a reviewer'],
  ['', 'Any, reviewed or not'],
] as const;

/** Adds many cases as one change: a file's, or recorded runs. */
export function AddRowsDialog({ dataset, prompt: ownPrompt = '', onClose }: Props): ReactNode {
  const navigate = useNavigate();
  const [name, setName] = useState(dataset ?? (ownPrompt && firstDatasetOf(ownPrompt)));
  const [source, setSource] = useState('file');
  const [file, setFile] = useState<File>();
  const [columns, setColumns] = useState(USUAL_COLUMNS);
  const [replace, setReplace] = useState(false);
  const [prompt, setPrompt] = useState(ownPrompt);
  const [review, setReview] = useState('corrected');
  const [limit, setLimit] = useState('200');

  async function cases(): Promise<object> {
    if (source === 'runs' || !file) {
      return { runs: { prompt: prompt.trim(), review: review || undefined, limit: Number(limit) } };
    }
    return { ...(await readFileOfRows(file, columns)), replace, note: `From ${file.name}` };
  }

  const add = useMutation({
    mutationFn: async () => request('POST /datasets/add', { name: name.trim(), ...(await cases()) }),
    async onSuccess(change) {
      const { added, removed, duplicates, warnings } = change;
      const done = [
        `Added ${count(added, 'row')}${removed > 0 ? ` and removed ${whole(removed)}` : ''}.`,
        duplicates > 0 && `Left out ${count(duplicates, 'duplicate')}.`,
        ...warnings.map(inConsoleWords),
      ];
      announce(change, done.filter(Boolean).join(' '), 'The dataset has all of these already');
      await queryClient.invalidateQueries();
      onClose();
      if (!dataset) navigate(datasetPath(change));
    },
  });
  const error = hasCode(add.error, 'nothing_to_replay')
    ? new Error('That prompt has no such runs with their text recorded. Check its name, or choose other runs.')
    : add.error;

  return (
    <FormDialog
      title={dataset ? 'Import rows' : 'New dataset'}
      description="A row is an input, with the answer that you expect for it."
      action="Add the rows"
      write={{ isPending: add.isPending, error }}
      disabled={Boolean(nameProblem(name)) || (source === 'file' && !file)}
      onSubmit={add.mutate}
      onClose={onClose}
    >
      {!dataset && (
        <TextField
          label="Name"
          required
          placeholder="support/triage/cases"
          hint="Start with a prompt’s name and a slash, and it shows on that prompt’s pages."
          error={nameProblem(name)}
          value={name}
          onChange={setName}
        />
      )}
      <div>
        <Segments
          label="Rows"
          value={source}
          options={[
            ['file', 'From a file'],
            ['runs', 'From recent runs'],
          ]}
          onChange={(next) => {
            setSource(next);
            setFile(undefined);
          }}
        />
      </div>
      {source === 'file' ? (
        <>
          <FileOfRowsFields columns={columns} onColumns={setColumns} onFile={setFile} />
          {dataset && (
            <Checkbox checked={replace} onChange={setReplace}>
              Remove the rows that are not in this file
            </Checkbox>
          )}
        </>
      ) : (
        <>
          <PromptField label="Prompt" required value={prompt} onChange={setPrompt} />
          <div className="columns triples">
            <SelectField label="Which runs" options={WHICH_RUNS} value={review} onChange={setReview} />
            <TextField label="At most" type="number" required min={1} value={limit} onChange={setLimit} />
          </div>
        </>
      )}
    </FormDialog>
  );
}
