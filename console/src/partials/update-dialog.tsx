import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import {
  hasCode,
  type Includer,
  numberedVersion,
  type PromptEntry,
  request,
  useIsAdmin,
  useWrite,
} from '../api/index.js';
import { TextDiff } from '../diff/index.js';
import { Findings, undoRelease, useConsent } from '../releases/index.js';
import { PRODUCTION } from '../scope/index.js';
import { Checkbox, FormDialog, Loaded, Notice, TextField, toast } from '../ui/index.js';
import { count } from '../wording/index.js';

interface Props {
  entry: PromptEntry;
  label: string;
  /** Of the partial. */
  version: number;
  prompts: Includer[];
  onClose(): void;
}

export function UpdateDialog({ entry, label, version, prompts, onClose }: Props): ReactNode {
  const isAdmin = useIsAdmin();
  const [note, setNote] = useState('');
  const [skipped, setSkipped] = useState<string[]>([]);
  const chosen = prompts.filter(({ name }) => !skipped.includes(name));
  const asked = {
    name: entry.name,
    label,
    expectedVersion: version,
    prompts: chosen.map(({ name, version }) => ({ name, version })),
  };
  const update = useWrite('POST /prompts/update-includers', ({ labels, release }) => {
    toast(`Updated ${count(labels.length, 'prompt')}`, isAdmin && release ? () => undoRelease(release) : undefined);
    onClose();
  });
  const preview = useQuery({
    queryKey: ['POST /prompts/update-includers', asked],
    queryFn: ({ signal }) => request('POST /prompts/update-includers', { ...asked, dryRun: true }, signal),
    enabled: chosen.length > 0 && !update.isPending && !update.isSuccess,
    gcTime: 0,
  });
  const consent = useConsent(preview.data?.safety);
  const overtaken = hasCode(update.error ?? preview.error, 'conflict');
  const risksChanged = hasCode(update.error, 'unsafe_promotion');
  const textOf = (number: number): string => numberedVersion(entry, number)?.template ?? '';

  return (
    <FormDialog
      size="wide"
      title={`Update ${count(chosen.length, 'prompt')} to version ${version} of ${entry.name}`}
      description={`Each gets a new version that differs only in this text. They go live${label === PRODUCTION ? '' : ` in ${label}`} together, and can be rolled back together.`}
      action="Update and release"
      write={overtaken || risksChanged ? undefined : update}
      disabled={overtaken || chosen.length === 0 || !consent.cleared}
      onSubmit={() => update.mutate({ ...asked, force: consent.force, note: note.trim() || undefined })}
      onClose={onClose}
    >
      <TextField label="Note" placeholder="Why now? (optional)" value={note} onChange={setNote} />
      <div className="stack tight">
        {prompts.map(({ name, version, newer }) => (
          <Checkbox
            key={name}
            checked={!skipped.includes(name)}
            onChange={(yes) => setSkipped(yes ? skipped.filter((other) => other !== name) : [...skipped, name])}
          >
            {name}{' '}
            <span className="hint">
              from v{version}
              {newer && `. The changes in v${newer} are not released, and its editor will offer to bring them back`}
            </span>
          </Checkbox>
        ))}
      </div>
      {risksChanged && <Notice tone="bad">Nothing was changed: the safety check has found new risks.</Notice>}
      {overtaken ? (
        <Notice tone="bad" title="Nothing was changed">
          {(update.error ?? preview.error)?.message}
        </Notice>
      ) : (
        chosen.length > 0 && (
          <Loaded query={preview}>{({ safety }) => <Findings safety={safety}>{consent.choice}</Findings>}</Loaded>
        )
      )}
      {[...new Set(chosen.map(({ pinned }) => pinned))].map((pinned) => (
        <div key={pinned} className="card">
          <h3 className="card-head">
            The partial, from v{pinned} to v{version}
          </h3>
          <TextDiff before={textOf(pinned)} after={textOf(version)} />
        </div>
      ))}
    </FormDialog>
  );
}
