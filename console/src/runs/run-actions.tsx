import { BookmarkPlus, Check, PencilLine, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { promptPath, type StoredRun, useWrite } from '../api/index.js';
import { useHotkeys } from '../browser/index.js';
import { Button, LinkButton, toast, toastError } from '../ui/index.js';
import { CorrectionDialog } from './correction-dialog.js';
import { ExampleDialog } from './example-dialog.js';
import { storedNameOf } from './summary.js';

export function RunActions({ run }: { run: StoredRun }): ReactNode {
  const [dialog, setDialog] = useState<'correct' | 'example'>();
  const close = (): void => setDialog(undefined);
  const name = run.content ? storedNameOf(run) : undefined;
  const reviewed = (said: string): void => {
    toast(said);
    close();
  };
  const review = useWrite('POST /runs/review', () => reviewed('Approved'));
  const approve = (): void => {
    if (!review.isPending) review.mutate({ id: run.id, verdict: 'approved' }, { onError: toastError });
  };
  useHotkeys({
    // A key that is held down must not approve the whole queue.
    a: ({ repeat }) => !repeat && approve(),
    c: () => setDialog('correct'),
    e: () => name && setDialog('example'),
  });

  return (
    <>
      {name && (
        <LinkButton icon={Play} to={promptPath(name, 'playground', { run: run.id })}>
          Open in playground
        </LinkButton>
      )}
      {name && (
        <Button icon={BookmarkPlus} keys="E" onClick={() => setDialog('example')}>
          Make it an example
        </Button>
      )}
      <Button icon={PencilLine} keys="C" onClick={() => setDialog('correct')}>
        Correct
      </Button>
      <Button
        variant="primary"
        icon={Check}
        keys="A"
        busy={review.isPending}
        disabled={run.review?.state === 'approved'}
        onClick={approve}
      >
        Approve
      </Button>
      {dialog === 'correct' && (
        <CorrectionDialog run={run} onDone={() => reviewed('Correction saved')} onClose={close} />
      )}
      {dialog === 'example' && name && <ExampleDialog run={run} name={name} onClose={close} />}
    </>
  );
}
