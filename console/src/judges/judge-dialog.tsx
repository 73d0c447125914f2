import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { FIRST_RUBRIC } from '../../../src/demo/judges.js';
import { hasCode, hasStatus, liveVersion, queryClient, request, type StoredScorer, useRead } from '../api/index.js';
import { createShelf, useShelved } from '../browser/index.js';
import { startingVersion } from '../draft/index.js';
import { AreaField, FormDialog, Notice, PromptField, Segments, TextField, toast } from '../ui/index.js';
import { SIGNALS } from '../wording/index.js';
import { judgePrompt } from './judge-prompt.js';

type Settings = { judge?: string; model?: string; sample: number };

interface Typed {
  name: string;
  source: 'rubric' | 'stored';
  rubric: string;
  judge: string;
  model: string;
  percent: string;
  /** The settings that were shown, when a judge is being changed. */
  replaces?: Settings;
}

/** By prompt. Kept outside the page, so that a rubric outlasts a reload and an expired sign-in. */
const forms = createShelf<Typed>('sessionStorage', 'cuecard:judge:');

export function settingsOf({ judge, model, sample }: StoredScorer): Settings {
  return { judge: judge ?? undefined, model: model ?? undefined, sample };
}

export function beginJudge(prompt: string, taken: readonly string[]): void {
  // Not "helpful", which is what applications tend to call their users' ratings.
  const [name, rubric] = taken.includes('rubric') ? ['', ''] : ['rubric', FIRST_RUBRIC];
  forms.set(prompt, { name, source: 'rubric', rubric, judge: '', model: '', percent: '10' });
}

export function beginChange(scorer: StoredScorer): void {
  const { prompt, name, judge, model, sample } = scorer;
  const percent = String(Number((sample * 100).toPrecision(6)));
  const replaces = settingsOf(scorer);
  forms.set(prompt, { name, source: 'stored', rubric: '', judge: judge ?? '', model: model ?? '', percent, replaces });
}

interface Props {
  prompt: string;
  /** The names of the prompt's scorers. */
  taken: readonly string[];
  onSaved(name: string): void;
}

/** The dialog, for as long as a judge of this prompt is being set up or changed. */
export function JudgeForm(props: Props): ReactNode {
  const typed = useShelved(forms, props.prompt);
  return typed && <JudgeDialog {...props} typed={typed} />;
}

function JudgeDialog({ prompt, taken, onSaved, typed }: Props & { typed: Typed }): ReactNode {
  const { source, rubric, model, percent, replaces } = typed;
  const name = typed.name.trim();
  const versions = useRead('GET /stats', { name: prompt }).data?.versions ?? [];
  const hasScores = versions.some(({ feedback }) => Object.hasOwn(feedback, name));
  const change = (part: Partial<Typed>): void => forms.set(prompt, { ...typed, ...part });
  const close = (): void => forms.set(prompt, undefined);

  const save = useMutation({
    async mutationFn() {
      const judge = await (source === 'rubric'
        ? saveRubric(`judges/${prompt}/${name}`, rubric)
        : findJudge(typed.judge));
      const settings = { judge, model: model.trim() || undefined, sample: Number(percent) / 100 };
      await request('POST /scorers/save', { name, prompt, ...settings, expected: replaces ?? {} });
    },
    onSettled: () => queryClient.invalidateQueries(),
    onSuccess() {
      toast(replaces ? 'The judge is changed' : `“${name}” scores new runs from now on`);
      close();
      onSaved(name);
    },
  });
  const error = hasCode(save.error, 'conflict')
    ? new Error('Someone changed this judge in the meantime, so yours was not saved. Cancel to see theirs.')
    : save.error;
  const problem = [
    !replaces && !save.isPending && taken.includes(name) && 'This prompt has a judge of that name already.',
    (SIGNALS.has(name) || name === 'preference') && 'That is the name of a built-in measure.',
    !replaces && /[^\w-]/.test(name) && 'Use only letters from A to Z, digits, - and _.',
  ].find((it) => it !== false);

  return (
    <FormDialog
      title={replaces ? `Change “${name}”` : 'Set up a judge'}
      description={
        replaces
          ? 'With another judge prompt or model, its agreement with reviewers is measured afresh.'
          : 'A judge is a model that reads a sample of live runs, and passes or fails each. No caller waits for it.'
      }
      action={replaces ? 'Save the judge' : 'Start judging'}
      write={{ isPending: save.isPending, error }}
      disabled={Boolean(problem)}
      onSubmit={save.mutate}
      onClose={close}
    >
      {!replaces && (
        <>
          <TextField
            label="Name of its score"
            required
            maxLength={64}
            error={problem}
            value={typed.name}
            onChange={(text) => change({ name: text })}
          />
          {hasScores && !problem && (
            <Notice tone="warn">
              This prompt has feedback named “{name}” already, and the judge’s scores would be mixed with it, or replace
              it. Choose another name to keep them apart.
            </Notice>
          )}
          <div>
            <Segments
              label="Judge"
              value={source}
              options={[
                ['rubric', 'Write a rubric'],
                ['stored', 'Use a saved prompt'],
              ]}
              onChange={(next) => change({ source: next })}
            />
          </div>
        </>
      )}
      {source === 'rubric' ? (
        <AreaField
          label="An answer passes if"
          required
          rows={5}
          hint="The judge sees the input, the variables and the answer, but not the prompt: write here any facts that it needs. This is saved as a prompt under “judges”, where you can edit it."
          value={rubric}
          onChange={(text) => change({ rubric: text })}
        />
      ) : (
        <PromptField
          label="Judge prompt"
          required
          hint="It must answer pass or fail, yes or no, or a number. Add @2 to its name for version 2."
          value={typed.judge}
          onChange={(text) => change({ judge: text })}
        />
      )}
      <div className="columns triples">
        <TextField
          label="Percent of runs to judge"
          type="number"
          required
          min={0.01}
          max={100}
          step="any"
          hint="Each costs one model call."
          value={percent}
          onChange={(text) => change({ percent: text })}
        />
        <TextField
          label="Judge’s model"
          placeholder="The default"
          value={model}
          onChange={(text) => change({ model: text })}
        />
      </div>
    </FormDialog>
  );
}

/** Gives the saved version, as in `judges/polite@1`. It is pinned, so it need not be live. */
async function saveRubric(name: string, rubric: string): Promise<string> {
  const { version } = await request('POST /prompts/save', { prompt: judgePrompt(name, rubric), release: false });
  return `${name}@${version}`;
}

/** A name alone means its live version, or its newest if none is live. */
async function findJudge(typed: string): Promise<string> {
  const name = typed.trim();
  if (name.includes('@')) return name;
  const entry = await request('GET /prompts/get', { name }).catch((error) => {
    throw hasStatus(error, 404) ? new Error(`There is no prompt named “${name}”.`) : error;
  });
  return `${name}@${(liveVersion(entry) ?? startingVersion(entry))?.version ?? 'latest'}`;
}
