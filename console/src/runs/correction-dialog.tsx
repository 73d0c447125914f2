import { type ReactNode, useState } from 'react';
import { type StoredRun, useWrite } from '../api/index.js';
import { MOD } from '../browser/index.js';
import { fromValueText, ValueField, valueProblem } from '../draft/index.js';
import { FormDialog, TextField } from '../ui/index.js';
import { bestAnswerOf } from './best-answer.js';

export function CorrectionDialog({
  run,
  onDone,
  onClose,
}: {
  run: StoredRun;
  onDone(): void;
  onClose(): void;
}): ReactNode {
  const [answer, setAnswer] = useState(() => bestAnswerOf(run));
  const [note, setNote] = useState('');
  const write = useWrite('POST /runs/review', onDone);
  return (
    <FormDialog
      title="Correct the answer"
      description="Evals that replay this run will expect your answer."
      action="Save the correction"
      write={write}
      disabled={!answer.text || Boolean(valueProblem(answer))}
      onSubmit={() =>
        write.mutate({
          id: run.id,
          verdict: 'corrected',
          correction: fromValueText(answer),
          note: note.trim() || undefined,
        })
      }
      onClose={onClose}
    >
      <ValueField label="The right answer" hint={`${MOD} Enter saves.`} rows={4} value={answer} onChange={setAnswer} />
      <TextField label="Note" placeholder="What was wrong? (optional)" value={note} onChange={setNote} />
    </FormDialog>
  );
}
