import { CircleStop, PencilLine, Plus, Scale, SlidersHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import { useOutletContext } from 'react-router';
import {
  inConsoleWords,
  type PromptEntry,
  promptPath,
  type StoredScorer,
  useIsAdmin,
  useRead,
  useWrite,
} from '../api/index.js';
import { useView } from '../browser/index.js';
import { startingVersion } from '../draft/index.js';
import { ScoreChart } from '../metrics/index.js';
import {
  Button,
  Empty,
  Facts,
  LinkButton,
  Loaded,
  Notice,
  Section,
  SelectField,
  toast,
  toastError,
} from '../ui/index.js';
import { count, dollars, percent, whole } from '../wording/index.js';
import { Agreement, Disagreements } from './agreement.js';
import { beginChange, beginJudge, JudgeForm, settingsOf } from './judge-dialog.js';

export function JudgesTab(): ReactNode {
  const entry = useOutletContext<PromptEntry>();
  const isAdmin = useIsAdmin();
  const [view, setView] = useView();
  const query = useRead('GET /scorers', { prompt: entry.name });
  const scorers = query.data?.items.toSorted((a, b) => a.name.localeCompare(b.name)) ?? [];
  const names = scorers.map(({ name }) => name);
  const scorer = scorers.find(({ name }) => name === view.judge) ?? scorers[0];
  const create = isAdmin && (
    <Button icon={Plus} onClick={() => beginJudge(entry.name, names)}>
      Set up a judge
    </Button>
  );

  return (
    <>
      <Loaded query={query}>
        {() =>
          scorer ? (
            <>
              <div className="toolbar">
                <SelectField
                  bare
                  label="Judge to show"
                  value={scorer.name}
                  options={names.map((name) => [name, name])}
                  onChange={(name) => setView({ judge: name })}
                />
                <span className="grow" />
                {create}
              </div>
              <div key={scorer.name} className="pad measure stack loose">
                <Overview scorer={scorer} />
                <ScoreChart entry={entry} name={scorer.name} />
                {scorer.judge && <Disagreements scorer={scorer} />}
              </div>
            </>
          ) : (
            <Empty icon={Scale} title="Have a model judge live answers" action={create}>
              Write what a good answer is, and a judge scores a sample of runs against it. Its score can decide a
              rollout. {!isAdmin && 'An admin can set one up.'}
            </Empty>
          )
        }
      </Loaded>
      {isAdmin && <JudgeForm prompt={entry.name} taken={names} onSaved={(name) => setView({ judge: name })} />}
    </>
  );
}

function Overview({ scorer }: { scorer: StoredScorer }): ReactNode {
  const { name, prompt, judge, model, sample, agreement, done, waiting, problem, cost, calls, unpriced } = scorer;
  const isAdmin = useIsAdmin();
  const settings = settingsOf(scorer);
  const [judgeName = '', pinned] = judge?.split('@') ?? [];
  const judgeEntry = useRead('GET /prompts/get', { name: judgeName }, { enabled: judgeName !== '' }).data;
  const newest = (judgeEntry && startingVersion(judgeEntry)?.version) ?? 0;
  const save = useWrite('POST /scorers/save');
  const remove = useWrite('POST /scorers/remove');
  const restore = (expected: object) => () =>
    save.mutateAsync({ name, prompt, ...settings, expected }).catch(toastError);
  const stop = (): Promise<void> =>
    remove
      .mutateAsync({ name, prompt, expected: settings })
      .then(() => toast(`Stopped “${name}”. Its scores stay`, restore({})), toastError);
  const update = (): Promise<void> =>
    save
      .mutateAsync({ name, prompt, ...settings, judge: `${judgeName}@${newest}`, expected: settings })
      .then((saved) => toast(`“${name}” now judges with version ${newest}`, restore(settingsOf(saved))), toastError);
  const total = (counts: Record<string, number>): number => Object.values(counts).reduce((sum, n) => sum + n, 0);

  return (
    <Section
      title={name}
      hint={`${percent(sample)} of production’s runs, of all tenants, are scored by ${judge ? `${judgeName} v${pinned}${model ? `, on ${model}` : ''}` : 'a function in the application’s code'}.`}
      actions={
        <>
          {judge && (
            <LinkButton icon={PencilLine} to={promptPath(judgeName)}>
              Edit the rubric
            </LinkButton>
          )}
          {isAdmin && judge && (
            <Button icon={SlidersHorizontal} onClick={() => beginChange(scorer)}>
              Change
            </Button>
          )}
          {isAdmin && (
            <Button icon={CircleStop} busy={remove.isPending} onClick={({ detail }) => detail < 2 && stop()}>
              Stop
            </Button>
          )}
        </>
      }
    >
      {problem && (
        <Notice tone="warn" title={`${count(waiting, 'run')} cannot be scored for now`}>
          {inConsoleWords(problem)}
        </Notice>
      )}
      {newest > Number(pinned) && (
        <Notice
          tone="accent"
          title={`Version ${newest} of the rubric is saved, and version ${pinned} still does the judging`}
          action={
            isAdmin && (
              <Button busy={save.isPending} onClick={update}>
                Use version {newest}
              </Button>
            )
          }
        >
          {isAdmin ? 'Agreement with reviewers is then measured afresh.' : 'An admin can switch to it.'}
        </Notice>
      )}
      {agreement && <Agreement scorer={scorer} figures={agreement} />}
      <Facts
        layout="tiles"
        facts={[
          ['Runs scored', whole(done)],
          ['Waiting', whole(waiting)],
          ['Skipped', total(scorer.skipped) > 0 && whole(total(scorer.skipped))],
          ['Scoring failed', total(scorer.failed) > 0 && whole(total(scorer.failed))],
          ['Model calls', judge && whole(calls)],
          [unpriced > 0 ? 'Cost, where known' : 'Cost', cost > 0 && dollars(cost)],
        ]}
      />
    </Section>
  );
}
