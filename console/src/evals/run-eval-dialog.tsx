import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { useNavigate } from 'react-router';
import { liveVersion, queryClient, streamEval, useRead } from '../api/index.js';
import { useSetting, useSettled } from '../browser/index.js';
import { FileOfRowsFields, readFileOfRows, USUAL_COLUMNS, useDatasetChoice } from '../datasets/index.js';
import { FormDialog, PromptField, Segments, SelectField, TextField } from '../ui/index.js';
import { whole } from '../wording/index.js';
import { useScorerChoice } from './scorer-choice.js';

interface Props {
  /** Without it, the dialog asks which. */
  prompt?: string;
  dataset?: string;
  onClose(): void;
}

export function RunEvalDialog({ prompt, dataset, onClose }: Props): ReactNode {
  const navigate = useNavigate();
  const form = `eval:${prompt ?? ''}:${dataset ?? ''}`;
  const [typed, setTyped] = useSetting(form, 'prompt', prompt ?? '');
  const name = useSettled(typed.trim());
  const matches = useRead('GET /prompts', { search: name, limit: 20 }).data?.items ?? [];
  const exists = name === prompt || matches.some((it) => it.name === name);
  const entry = useRead('GET /prompts/get', { name }, { enabled: exists }).data;
  const active = entry?.versions.filter((it) => it.active).toReversed() ?? [];
  const options = active.map(({ version }) => [`${name}@${version}`, `Version ${version}`] as const);
  const [picked, setPicked] = useSetting<Record<string, string>>(form, 'versions', {});
  const first = active.find((it) => entry && it === liveVersion(entry)) ?? active[1] ?? active[0];
  const { baseline = `${name}@${first?.version}` } = picked;
  const others = options.filter(([ref]) => ref !== baseline);
  const candidate = [picked.candidate, others[0]?.[0]].find((ref) => ref !== undefined && ref !== baseline) ?? '';

  const stored = useDatasetChoice(form, name, dataset);
  const [source, setSource] = useSetting<string>(form, 'source', stored.chosen ? 'dataset' : 'file');
  const { fields: scorerFields, scoring } = useScorerChoice(form, entry?.name);
  const [file, setFile] = useState<File>();
  const [replay, setReplay] = useSetting(form, 'replay', '100');
  const [columns, setColumns] = useSetting(form, 'columns', USUAL_COLUMNS);
  const [model, setModel] = useSetting(form, 'model', '');
  const [progress, setProgress] = useState({ done: 0, total: 0 });
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);
  // The next eval is scored like this one, but is about the versions that are live and newest by then.
  const forgetVersions = useEffectEvent(() => setPicked({}));
  useEffect(() => () => forgetVersions(), []);

  const run = useMutation({
    async mutationFn() {
      running.current = new AbortController();
      const cases =
        source === 'file' && file
          ? await readFileOfRows(file, columns)
          : source === 'dataset'
            ? { dataset: `${stored.chosen?.name}@${stored.chosen?.revision}` }
            : { replay: Number(replay) };
      const versions = [baseline, candidate].filter(Boolean);
      const asked = { versions, ...cases, ...scoring, model: model.trim() || undefined };
      const { id } = await streamEval(asked, { signal: running.current.signal, onEvent: setProgress });
      void queryClient.invalidateQueries();
      navigate(`/evals/${id}`, { replace: true });
    },
  });

  return (
    <FormDialog
      title="Run an eval"
      description="Each row is sent to the model once for each version."
      action="Run the eval"
      write={run}
      disabled={!first || !scoring || name !== typed.trim()}
      onSubmit={run.mutate}
      onClose={onClose}
    >
      {!prompt && (
        <PromptField
          label="Prompt"
          placeholder="Start typing its name"
          value={typed}
          onChange={(text) => {
            setTyped(text);
            setPicked({});
          }}
        />
      )}
      <div className="columns triples">
        <SelectField
          label="Baseline"
          disabled={!entry}
          options={options}
          value={baseline}
          onChange={(ref) => setPicked({ ...picked, baseline: ref })}
        />
        <SelectField
          label="Compared with"
          disabled={!entry}
          options={[...others, ['', 'No other version']]}
          value={candidate}
          onChange={(ref) => setPicked({ ...picked, candidate: ref })}
        />
      </div>
      <div>
        <Segments
          label="Rows"
          value={source}
          options={[
            ['dataset', 'A dataset'],
            ['file', 'A file'],
            ['replay', 'Recent runs'],
          ]}
          onChange={setSource}
        />
      </div>
      {source === 'dataset' && stored.field}
      {source === 'file' && (
        <FileOfRowsFields
          columns={columns}
          onColumns={setColumns}
          onFile={(chosen) => {
            setFile(chosen);
            setSource('file');
          }}
        />
      )}
      {source === 'replay' && (
        <TextField label="How many runs" type="number" required min={1} value={replay} onChange={setReplay} />
      )}
      {scorerFields}
      <TextField label="Model" placeholder="The prompt’s own" value={model} onChange={setModel} />
      {run.isPending && (
        <label className="field hint">
          {whole(progress.done)} of {whole(progress.total)} calls done. Cancelling keeps them for the next try.
          <progress value={progress.done} max={progress.total || 1} />
        </label>
      )}
    </FormDialog>
  );
}
