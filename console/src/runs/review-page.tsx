import { Inbox } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'react-router';
import { pathTo, type StoredRun, usePages, useRead } from '../api/index.js';
import { useView } from '../browser/index.js';
import { useScope } from '../scope/index.js';
import { Empty, FilterField, Loaded, Page, ShowMore, Time } from '../ui/index.js';
import { RunActions } from './run-actions.js';
import { RunStory } from './run-story.js';
import { gistOf, promptOf } from './summary.js';

export function ReviewPage(): ReactNode {
  const [{ prompt, search, run: chosen }, setView] = useView();
  const list = usePages('GET /runs', { ...useScope(), review: 'pending', prompt, promptSearch: search });
  const queue = list.data ?? [];
  // The chosen run stays on screen until this reviewer moves on, whether or not it is in the queue.
  const named = useRead(
    'GET /runs/get',
    { id: chosen ?? '' },
    { enabled: Boolean(chosen), initialData: queue.find(({ id }) => id === chosen), initialDataUpdatedAt: 0 },
  );
  const current = chosen ? named.data : queue[0];
  const newer = queue.filter(({ id }) => current && id > current.id);
  const older = queue.filter(({ id }) => current && id < current.id);
  const moveOn = (): void => setView({ run: (older[0] ?? newer.at(-1))?.id });

  // Naming the run in the address keeps it on screen when newer ones arrive.
  const id = list.outdated ? undefined : current?.id;
  useEffect(() => {
    if (id && !chosen) setView({ run: id });
  });

  // The next page comes before the keyboard reaches the end of this one.
  const isNearEnd = older.length < 5 && Boolean(id && id >= (queue.at(-1)?.id ?? ''));
  useEffect(() => {
    if (isNearEnd && !list.error && !list.more?.busy) list.more?.load();
  });

  return (
    <Page title="Review" actions={current && <RunActions key={current.id} run={current} onApproved={moveOn} />}>
      <div className="toolbar">
        <FilterField
          main
          prompts
          label="Prompt"
          value={prompt ?? search}
          onChange={(text) => setView({ prompt: undefined, search: text, run: undefined })}
        />
        <span className="grow" />
        <span className="hint keys-hint">
          <kbd>J</kbd> <kbd>K</kbd> next and previous
        </span>
      </div>
      <Loaded<unknown> query={chosen && !current ? named : list}>
        {() =>
          current ? (
            <div className="panes list-first">
              <nav className="picks side" aria-label="Waiting for review">
                {[...newer, current, ...older].map((run) => (
                  <Pick
                    key={run.id}
                    run={run}
                    current={run === current}
                    to={pathTo('/review', { prompt, search, run: run.id })}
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
              {(prompt || search) && `No run of a prompt like “${prompt ?? search}” is waiting. `}
              Runs wait here when they fail, show low confidence, hold ungrounded details, or are drawn for a spot
              check.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

/** J and K move through the list, so it is one Tab stop. */
function Pick({ run, current, to }: { run: StoredRun; current: boolean; to: string }): ReactNode {
  return (
    <Link className="pick row-link" replace aria-current={current} tabIndex={current ? 0 : -1} to={to}>
      <span className="clip">{gistOf(run)}</span>
      <span className="hint clip">
        {promptOf(run)} · <Time at={run.createdAt} />
      </span>
    </Link>
  );
}
