import { Sparkles, Table2 } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  type ImprovePlan,
  type ImproveRequest,
  liveVersion,
  type PromptEntry,
  promptPath,
  useRead,
} from '../api/index.js';
import { useSetting, useSettled } from '../browser/index.js';
import { useDatasetChoice } from '../datasets/index.js';
import { useScorerChoice } from '../evals/index.js';
import {
  Button,
  Empty,
  Facts,
  LinkButton,
  Loading,
  Notice,
  Section,
  SelectField,
  TextField,
  Warnings,
} from '../ui/index.js';
import { count, dollars, sentence, whole } from '../wording/index.js';
import { startSearch } from './searches.js';

/** What to search on, beside what that would cost. */
export function SearchForm({ entry, hidden }: { entry: PromptEntry; hidden: boolean }): ReactNode {
  const { name } = entry;
  const active = entry.versions.filter((it) => it.active).toReversed();
  const live = liveVersion(entry);
  const form = `improve:${name}`;
  const [picked, setVersion] = useSetting(form, 'version', '');
  const version = String((active.find((it) => it.version === Number(picked)) ?? live ?? active[0])?.version);
  const { field: datasetField, chosen: dataset, isEmpty } = useDatasetChoice(form, name);
  const { fields: scorerFields, scoring } = useScorerChoice(form, name);
  const [teacher, setTeacher] = useSetting(form, 'teacher', '');
  const [model, setModel] = useSetting(form, 'model', '');
  const [budget, setBudget] = useSetting(form, 'budget', '2000');

  const typed = JSON.stringify({
    prompt: `${name}@${version}`,
    dataset: dataset && `${dataset.name}@${dataset.revision}`,
    teacher: teacher.trim() || undefined,
    model: model.trim() || undefined,
    budget: Number(budget),
    ...scoring,
  });
  const settled = useSettled(typed, 400);
  const asked: ImproveRequest = JSON.parse(settled);
  const isComplete = Boolean(dataset && scoring && Number(budget));
  const plan = useRead('POST /improve/plan', asked, { enabled: isComplete && settled === typed && !hidden });
  // Only a search whose plan is on screen can be started.
  const isReady = isComplete && settled === typed && plan.isSuccess;

  if (hidden) return null;
  if (isEmpty) {
    const action = <LinkButton to={promptPath(name, 'evals')}>Make a dataset</LinkButton>;
    return (
      <Empty icon={Table2} title="Collect some rows first" action={action}>
        Improve searches for a version that gets more of your rows right. About 60 are enough to start: correct a run
        and press D, or bring a spreadsheet.
      </Empty>
    );
  }
  return (
    <form
      className="columns bench"
      onSubmit={(event) => {
        event.preventDefault();
        if (isReady) void startSearch(name, asked);
      }}
    >
      <Section
        title="Search for a better version"
        hint="It tries other examples and templates on your rows. A winner is saved as a new version, and is never released."
      >
        <div className="stack">
          <div className="columns pairs">
            <SelectField
              label="Start from"
              options={active.map((it) => [String(it.version), `Version ${it.version}${it === live ? ' (live)' : ''}`])}
              value={version}
              onChange={setVersion}
            />
            {datasetField}
          </div>
          {scorerFields}
          <TextField
            label="Model that rewrites the template"
            placeholder="None: change only the examples"
            hint={`Name a strong one${plan.data ? `, or ${plan.data.liveModel}` : ''}. It reads the rows that fail.`}
            value={teacher}
            onChange={setTeacher}
          />
          <div className="columns pairs">
            <TextField label="Most model calls" type="number" required min={1} value={budget} onChange={setBudget} />
            <TextField label="Move to another model" placeholder="Keep its own" value={model} onChange={setModel} />
          </div>
        </div>
      </Section>
      <div className="card">
        <h2 className="card-head">Before it starts</h2>
        <div className="card-body stack">
          {!isComplete && <p className="muted">Choose a dataset, a way to score, and the most calls to make.</p>}
          {isComplete && plan.error && <Notice tone="warn">{plan.error.message}</Notice>}
          {isComplete && !plan.error && (plan.data ? <Plan plan={plan.data} /> : <Loading />)}
          <div className="row">
            <Button type="submit" variant="primary" icon={Sparkles} disabled={!isReady}>
              Improve
            </Button>
          </div>
        </div>
      </div>
    </form>
  );
}

function Plan({ plan }: { plan: ImprovePlan }): ReactNode {
  const { searchRows, heldOutRows, teacher, maxExamples, model, budget, cost, earlierVerdicts, warnings } = plan;
  const changes = [
    maxExamples > 0 && 'the examples',
    teacher !== null && 'the template',
    model !== plan.liveModel && 'the model',
  ].filter((it) => typeof it === 'string');
  return (
    <>
      <Facts
        facts={[
          ['May change', sentence(new Intl.ListFormat('en').format(changes))],
          ['Searches on', count(searchRows, 'row')],
          ['Final test', `${count(heldOutRows, 'other row')}, which the search never sees`],
          ['Model', model],
          ['Model calls', `At most ${whole(budget)}`],
          [
            'Cost',
            cost === null ? 'Unknown, since a model has no known price' : `About ${dollars(cost)} if it makes them all`,
          ],
        ]}
      />
      {earlierVerdicts > 0 && (
        <Notice>
          These rows have given {count(earlierVerdicts, 'verdict')} on this prompt. The next test is stricter, so that
          trying again cannot pass by luck.
        </Notice>
      )}
      <Warnings warnings={warnings} />
    </>
  );
}
