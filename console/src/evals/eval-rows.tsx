import { Equal } from 'lucide-react';
import type { ReactNode } from 'react';
import { type EvalReport, type EvalRow, usePages } from '../api/index.js';
import { useView } from '../browser/index.js';
import { Answer } from '../transcript/index.js';
import { Badge, Empty, Loaded, Section, Segments, ShowMore } from '../ui/index.js';
import { percent } from '../wording/index.js';

export function EvalRows({ report: { id, versions } }: { report: EvalReport }): ReactNode {
  const [{ rows = versions.length > 1 ? 'flipped' : 'all' }, setView] = useView();
  const list = usePages('GET /evals/rows', { id, flipped: rows === 'flipped' || undefined, limit: 20 });
  return (
    <Section
      title="Rows"
      actions={
        <Segments
          label="Show"
          value={rows}
          options={[
            ['flipped', 'Where they differ'],
            ['all', 'All'],
          ]}
          onChange={(next) => setView({ rows: next })}
        />
      }
    >
      <Loaded query={list}>
        {(found) =>
          found.length === 0 ? (
            <Empty framed icon={Equal} title="No row flipped">
              The versions scored the same on every one.
            </Empty>
          ) : (
            found.map((row) => <Case key={row.number} row={row} refs={versions.map(({ ref }) => ref)} />)
          )
        }
      </Loaded>
      <ShowMore list={list} />
    </Section>
  );
}

function Case({
  row: { number, input, variables, expected, results },
  refs,
}: {
  row: EvalRow;
  refs: string[];
}): ReactNode {
  const [before, after] = [results[0], results.at(-1)].map((result) => new Map(scoresIn(result)));
  const changes = [...(after ?? [])].flatMap(([name, score]) => {
    const change = score === null ? 0 : score - (before?.get(name) ?? score);
    return change === 0 ? [] : { name, change };
  });
  return (
    <article className="card">
      <div className="card-head">
        <h3>Row {number}</h3>
        {changes.map(({ name, change }) => (
          <Badge key={name} tone={change > 0 ? 'good' : 'bad'}>
            {name && `${name}: `}
            {change > 0 ? 'Improved' : 'Got worse'}
          </Badge>
        ))}
      </div>
      <div className="message columns">
        <Answer value={{ ...(input !== undefined && { Input: input }), ...variables }} />
        {expected !== undefined && <Answer value={{ Expected: expected }} />}
      </div>
      <div className="message columns">
        {results.map((result, index) => (
          <div key={index} className="stack tight">
            <div className="row">
              <strong>{refs[index]}</strong>
              {scoresIn(result).map(([name, score]) => (
                <Score key={name} name={name} score={score} />
              ))}
            </div>
            {result.calls.map((call, repeat) => (
              <div key={repeat}>
                <Answer value={call.output === undefined ? call.error?.message : call.output} />
                {notesOn(call).map((note) => (
                  <p key={note} className="hint">
                    {note}
                  </p>
                ))}
              </div>
            ))}
          </div>
        ))}
      </div>
    </article>
  );
}

type Result = EvalRow['results'][number];

function scoresIn(result: Result | undefined): [name: string, score: number | null][] {
  return result?.scores ? Object.entries(result.scores) : [['', result?.score ?? null]];
}

/** What each scorer says of an answer: the fields that differ, its reason, or why it has no score. */
function notesOn(call: Result['calls'][number]): string[] {
  if (call.output === undefined && call.error) return [];
  return Object.entries(call.scores ?? { '': call }).flatMap(([name, { differs, reason, error }]) => {
    const note = [differs && `Differs in ${differs.join(', ')}.`, reason, error?.message].filter(Boolean).join(' ');
    return note ? `${name && `${name}: `}${note}` : [];
  });
}

function Score({ name, score }: { name: string; score: number | null }): ReactNode {
  const tone = score === null ? 'neutral' : score === 1 ? 'good' : score === 0 ? 'bad' : 'warn';
  return (
    <Badge dot tone={tone}>
      {name && `${name}: `}
      {{ neutral: 'No score', good: 'Right', bad: 'Wrong', warn: percent(score) }[tone]}
    </Badge>
  );
}
