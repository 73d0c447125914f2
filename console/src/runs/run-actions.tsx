import { BookmarkPlus, Check, PencilLine, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { promptPath, type StoredRun } from '../api/index.js';
import { useHotkeys } from '../browser/index.js';
import { AddToDataset } from '../datasets/index.js';
import { Button, LinkButton } from '../ui/index.js';
import { beginCorrection, Correction } from './correction-dialog.js';
import { ExampleDialog } from './example-dialog.js';
import { storedNameOf } from './summary.js';
import { useApproval } from './use-approval.js';

export function RunActions({ run, onApproved }: { run: StoredRun; onApproved?(): void }): ReactNode {
  const [makingExample, setMakingExample] = useState(false);
  const name = run.content ? storedNameOf(run) : undefined;
  const { approve, busy, byKey } = useApproval(run, onApproved);
  const correct = (): void => beginCorrection(run);
  useHotkeys({ c: correct, e: () => name && setMakingExample(true) });

  return (
    <>
      {name && (
        <LinkButton icon={Play} to={promptPath(name, 'playground', { run: run.id })}>
          Open in playground
        </LinkButton>
      )}
      {name && (
        <Button icon={BookmarkPlus} keys="E" onClick={() => setMakingExample(true)}>
          Make it an example
        </Button>
      )}
      {name && <AddToDataset run={run} prompt={name} />}
      <Button icon={PencilLine} keys="C" onClick={correct}>
        Correct
      </Button>
      <Button
        variant={run.review?.state === 'corrected' ? 'plain' : 'primary'}
        icon={Check}
        keys={byKey ? 'A' : undefined}
        busy={busy}
        disabled={run.review?.state === 'approved'}
        // The second click of a double click would land on the next run.
        onClick={({ detail }) => detail < 2 && approve()}
      >
        {run.review?.state === 'corrected' ? 'Approve instead' : 'Approve'}
      </Button>
      <Correction run={run} />
      {makingExample && name && <ExampleDialog run={run} name={name} onClose={() => setMakingExample(false)} />}
    </>
  );
}
