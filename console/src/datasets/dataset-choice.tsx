import { type ReactNode, useState } from 'react';
import { type DatasetRevision, useRead } from '../api/index.js';
import { useSetting } from '../browser/index.js';
import { SelectField } from '../ui/index.js';
import { count } from '../wording/index.js';
import { useDatasetsOf } from './names.js';

interface DatasetChoice {
  field: ReactNode;
  /** At the revision that is shown. At first it is the one that was asked for, or else the prompt's own. */
  chosen: DatasetRevision | undefined;
  /** The store has no dataset at all. */
  isEmpty: boolean;
}

export function useDatasetChoice(form: string, prompt: string, asked?: string): DatasetChoice {
  const own = useDatasetsOf(prompt).data ?? [];
  const others = useRead('GET /datasets', { limit: 200 }).data?.items;
  const named = useRead('GET /datasets/get', { name: asked ?? '' }, { enabled: Boolean(asked) }).data ?? [];
  const all = new Map([own, named, others ?? []].flat().map((it) => [it.name, it]));
  const [initial, setInitial] = useState(asked);
  // The choice must not move when a colleague changes another of the prompt's datasets.
  if (!initial && own[0]) setInitial(own[0].name);
  const [picked, setPicked] = useSetting(form, 'dataset', initial);
  const chosen = all.get(picked ?? '');
  const options = [...all.values()].map(({ name, rowCount }) => [name, `${name} · ${count(rowCount, 'row')}`] as const);
  const isEmpty = others?.length === 0;
  const field = (
    <SelectField
      label="Dataset"
      required
      hint={isEmpty && 'There is none yet. Press D on a run to start one.'}
      options={chosen ? options : [['', 'Choose a dataset'], ...options]}
      value={chosen?.name ?? ''}
      onChange={setPicked}
    />
  );
  return { field, chosen, isEmpty };
}
