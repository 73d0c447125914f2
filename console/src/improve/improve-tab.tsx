import { CircleStop, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { useOutletContext } from 'react-router';
import type { ImproveProgress, PromptEntry } from '../api/index.js';
import { Button, Facts, Notice, Section } from '../ui/index.js';
import { count, percent, whole } from '../wording/index.js';
import { Outcome } from './outcome.js';
import { SearchForm } from './search-form.js';
import { forgetSearch, type Search, startSearch, stopSearch, useSearch } from './searches.js';

const STAGES: Record<ImproveProgress['stage'], string> = {
  examples: 'Trying sets of examples',
  text: 'Rewriting the template',
  final: 'Racing the best candidates',
  verdict: 'Testing the winner on rows that it has not seen',
};

export function ImproveTab(): ReactNode {
  const entry = useOutletContext<PromptEntry>();
  const { search, isRunning } = useSearch(entry.name);
  return (
    <div className="pad measure stack loose">
      <SearchForm entry={entry} hidden={search !== undefined} />
      {search?.result && <Outcome entry={entry} asked={search.asked} result={search.result} />}
      {search && !search.result && <Progress prompt={entry.name} search={search} isRunning={isRunning} />}
    </div>
  );
}

function Progress({ prompt, search, isRunning }: { prompt: string; search: Search; isRunning: boolean }): ReactNode {
  const { asked, progress, error } = search;
  const { stage, calls = 0, budget = asked.budget, candidates = 0, edits, best } = progress ?? {};
  return (
    <Section
      title={`Improving ${asked.prompt}`}
      hint={isRunning && 'You can read other pages meanwhile. Closing or reloading this tab stops the search.'}
      actions={
        isRunning ? (
          <Button key="stop" icon={CircleStop} onClick={() => stopSearch(prompt)}>
            Stop
          </Button>
        ) : (
          <>
            <Button onClick={() => forgetSearch(prompt)}>Change the settings</Button>
            <Button variant="primary" icon={Play} onClick={({ detail }) => detail < 2 && startSearch(prompt, asked)}>
              Go on
            </Button>
          </>
        )
      }
    >
      <div className="verdict stack tight" data-tone={isRunning ? 'accent' : 'neutral'}>
        <h2 aria-live="polite">
          {isRunning ? (stage ? STAGES[stage] : 'Getting ready') : 'The search stopped before its end'}
        </h2>
        <label className="field">
          {whole(calls)} of at most {whole(budget)} model calls.
          {!isRunning && ' Going on reuses the answers that the server has kept.'}
          <progress value={calls} max={budget} />
        </label>
      </div>
      {error && <Notice tone="bad">{error}</Notice>}
      <Facts
        layout="tiles"
        facts={[
          ['Candidates tried', whole(candidates)],
          [
            'Usable rewrites',
            Boolean(asked.teacher) && edits && `${edits.proposed - edits.discarded} of ${edits.proposed}`,
          ],
          ['Unchanged prompt', percent(best?.baselineScore)],
          ['Best so far', percent(best?.score)],
        ]}
      />
      {best && (
        <p className="hint">
          The best has answered {count(best.rows, 'row')}. Searching flatters it, so only the final test counts.
        </p>
      )}
    </Section>
  );
}
