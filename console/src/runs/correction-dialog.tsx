import type { ReactNode } from 'react';
import { type StoredRun, useWrite } from '../api/index.js';
import { createShelf, MOD, useShelved } from '../browser/index.js';
import { fromValueText, ValueField, type ValueText, valueProblem } from '../draft/index.js';
import { Answer } from '../transcript/index.js';
import { Button, FormDialog, Notice, TextField, toast } from '../ui/index.js';
import { bestAnswerOf, useAnswerSchema } from './best-answer.js';

interface Typed {
  answer: ValueText;
  note: string;
  /** The time of the review that this one replaces, or 0. */
  replaces: number;
}

/** By run. Kept outside the page, so that it outlasts a reload and an expired sign-in. */
const corrections = createShelf<Typed>('sessionStorage', 'cuecard:correction:');

export function beginCorrection(run: StoredRun): void {
  corrections.set(run.id, { answer: bestAnswerOf(run), note: '', replaces: run.review?.reviewedAt ?? 0 });
}

/** The dialog, for as long as a correction of this run is begun and neither saved nor cancelled. */
export function Correction({ run }: { run: StoredRun }): ReactNode {
  const typed = useShelved(corrections, run.id);
  const { schema, loading } = useAnswerSchema(run);
  return typed && !loading && <CorrectionDialog run={run} typed={typed} schema={schema} />;
}

function CorrectionDialog({ run, typed, schema }: { run: StoredRun; typed: Typed; schema?: object }): ReactNode {
  const { id, review } = run;
  const { answer, note, replaces } = typed;
  const change = (part: Partial<Typed>): void => corrections.set(id, { ...typed, ...part });
  const close = (): void => corrections.set(id, undefined);
  const cancel = (): void => {
    close();
    if (note || answer.text !== bestAnswerOf(run).text) toast('Correction discarded', () => corrections.set(id, typed));
  };
  const write = useWrite('POST /runs/review', () => {
    toast('Correction saved');
    close();
  });
  const reviewedAt = review?.reviewedAt ?? 0;
  const overtaken = reviewedAt > 0 && reviewedAt !== replaces && !write.isPending;
  const overrule = (): void => {
    change({ replaces: reviewedAt });
    write.reset();
  };
  return (
    <FormDialog
      title="Correct the answer"
      description="Evals that replay this run will expect your answer."
      action="Save the correction"
      write={overtaken ? undefined : write}
      disabled={overtaken || !answer.text || Boolean(valueProblem(answer))}
      onSubmit={() =>
        write.mutate({
          id,
          verdict: 'corrected',
          correction: fromValueText(answer),
          note: note.trim() || undefined,
          expectedReviewedAt: reviewedAt,
        })
      }
      onClose={cancel}
    >
      {overtaken && review && (
        <Notice
          tone="warn"
          title={`${review.actor} ${review.state} this run in the meantime`}
          action={<Button onClick={overrule}>Use mine instead</Button>}
        >
          {review.note}
          {review.correction !== undefined && <Answer value={review.correction} />}
        </Notice>
      )}
      <ValueField
        label="The right answer"
        hint={`${MOD} Enter saves.`}
        rows={4}
        schema={schema}
        value={answer}
        onChange={(next) => change({ answer: next })}
      />
      <TextField
        label="Note"
        placeholder="What was wrong? (optional)"
        value={note}
        onChange={(next) => change({ note: next })}
      />
    </FormDialog>
  );
}
