import { Inbox } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'react-router';
import { pathTo, type StoredRun, usePages } from '../api/index.js';
import { useView } from '../browser/index.js';
import { Empty, FilterField, Loaded, Page, ShowMore, Time } from '../ui/index.js';
import { RunActions } from './run-actions.js';
import { RunStory } from './run-story.js';
import { gistOf, promptOf } from './summary.js';

export function ReviewPage(): ReactNode {
  const [{ prompt, run: chosen }, setView] = useView();
  const list = usePages('GET /runs', { review: 'pending', prompt });
  const queue = list.data ?? [];
  // Ids fall down the queue, so when the chosen run has been dealt with, this finds the one after it.
  const current = queue.find(({ id }) => !chosen || id <= chosen) ?? queue.at(-1);

  // Naming the run in the address keeps it on screen when newer ones arrive.
  const id = list.outdated ? undefined : current?.id;
  useEffect(() => {
    if (id && !chosen) setView({ run: id });
  });

  return (
    <Page title="Review" actions={current && <RunActions key={current.id} run={current} />}>
      <div className="toolbar">
        <FilterField
          main
          prompts
          label="Prompt"
          value={prompt}
          onChange={(text) => setView({ prompt: text, run: undefined })}
        />
        <span className="grow" />
        <span className="hint keys-hint">
          <kbd>J</kbd> <kbd>K</kbd> next and previous
        </span>
      </div>
      <Loaded query={list}>
        {() =>
          current ? (
            <div className="panes list-first">
              <nav className="picks side" aria-label="Waiting for review">
                {queue.map((run) => (
                  <Pick
                    key={run.id}
                    run={run}
                    current={run === current}
                    to={pathTo('/review', { prompt, run: run.id })}
                  />
                ))}
                <ShowMore list={list} />
              </nav>
              <article key={current.id} className="pad stack loose" tabIndex={0}>
                <RunStory run={current} />
                <Link className="link" to={`/runs/${current.id}`}>
                  See all the details of this run
                </Link>
              </article>
            </div>
          ) : (
            <Empty icon={Inbox} title="Nothing to review">
              Runs wait here when they fail, show low confidence, hold unsupported details, or are drawn for a spot
              check.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Pick({ run, current, to }: { run: StoredRun; current: boolean; to: string }): ReactNode {
  return (
    <Link className="pick row-link" replace aria-current={current} to={to}>
      <span className="clip">{gistOf(run)}</span>
      <span className="hint clip">
        {promptOf(run)} · <Time at={run.createdAt} />
      </span>
    </Link>
  );
}
