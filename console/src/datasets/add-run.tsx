import { ListPlus } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { type StoredRun, useWrite } from '../api/index.js';
import { createShelf, useHotkeys, useShelved } from '../browser/index.js';
import { Button, FormDialog, Notice, TextField, toastError } from '../ui/index.js';
import { firstDatasetOf, nameProblem, useDatasetsOf } from './names.js';
import { announce } from './undo.js';

/** By prompt: the dataset that was last chosen in this browser. */
const targets = createShelf<string>('localStorage', 'cuecard:dataset:');

const EXPECTED = {
  corrected: 'with its correction as the expected answer',
  approved: 'with its answer as the expected one',
  pending: 'with no expected answer',
};

/** D adds the run at once, to the dataset that was chosen last. The button asks which. */
export function AddToDataset({ run, prompt }: { run: StoredRun; prompt: string }): ReactNode {
  const suggestions = useId();
  const datasets = useDatasetsOf(prompt).data;
  const target = useShelved(targets, prompt) ?? (datasets && (datasets[0]?.name ?? firstDatasetOf(prompt)));
  const [typed, setTyped] = useState<string>();
  const state = run.review?.state ?? 'pending';
  const write = useWrite('POST /datasets/add', (change) => {
    const done = `${change.removed > 0 ? 'Updated in' : 'Added to'} ${change.name}, ${EXPECTED[state]}`;
    announce(change, done, `${change.name} has this row already`);
    targets.set(prompt, change.name);
    setTyped(undefined);
  });
  const add = (name: string): Promise<unknown> =>
    write.mutateAsync({ name, run: run.id, expectedReviewedAt: run.review?.reviewedAt ?? 0 });
  const ask = (): void => {
    write.reset();
    setTyped(target ?? firstDatasetOf(prompt));
  };
  useHotkeys({ d: () => write.isPending || (target ? add(target).catch(toastError) : ask()) });

  return (
    <>
      <Button icon={ListPlus} keys="D" onClick={ask}>
        Add to dataset
      </Button>
      {typed !== undefined && (
        <FormDialog
          title="Add this run to a dataset"
          description={`It is copied as a row for evals, ${EXPECTED[state]}.`}
          action="Add the run"
          write={write}
          disabled={!typed.trim() || Boolean(nameProblem(typed))}
          onSubmit={() => add(typed.trim()).catch(() => undefined)}
          onClose={() => setTyped(undefined)}
        >
          <TextField
            label="Dataset"
            list={suggestions}
            hint="A new name makes a new dataset. From now on, D adds this prompt’s runs to it without asking."
            error={nameProblem(typed)}
            value={typed}
            onChange={setTyped}
          />
          <datalist id={suggestions}>
            {datasets?.map(({ name }) => (
              <option key={name} value={name} />
            ))}
          </datalist>
          {state === 'pending' && (
            <Notice>
              A judge can score such a row. To give it an expected answer, approve or correct the run first.
            </Notice>
          )}
        </FormDialog>
      )}
    </>
  );
}
