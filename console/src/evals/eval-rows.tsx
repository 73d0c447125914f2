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
      title="Cases"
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
            <div className="card">
              <Empty icon={Equal} title="No case flipped">
                The versions scored the same on every one.
              </Empty>
            </div>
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
  const change = (results.at(-1)?.score ?? 0) - (results[0]?.score ?? 0);
  return (
    <article className="card">
      <div className="card-head">
        <h3>Case {number}</h3>
        {change !== 0 && <Badge tone={change > 0 ? 'good' : 'bad'}>{change > 0 ? 'Improved' : 'Got worse'}</Badge>}
      </div>
      <div className="message columns">
        <Answer value={{ ...(input !== undefined && { Input: input }), ...variables }} />
        {expected !== undefined && <Answer value={{ Expected: expected }} />}
      </div>
      <div className="message columns">
        {results.map(({ score, calls }, index) => (
          <div key={index} className="stack tight">
            <div className="row">
              <strong>{refs[index]}</strong>
              <Score score={score} />
            </div>
            {calls.map(({ error, output, reason }, repeat) => (
              <div key={repeat}>
                <Answer value={error?.message ?? output} />
                {reason && <p className="hint">{reason}</p>}
              </div>
            ))}
          </div>
        ))}
      </div>
    </article>
  );
}

function Score({ score }: { score: number }): ReactNode {
  if (score === 1)
    return (
      <Badge dot tone="good">
        Right
      </Badge>
    );
  return score === 0 ? (
    <Badge dot tone="bad">
      Wrong
    </Badge>
  ) : (
    <Badge dot tone="warn">
      {percent(score)}
    </Badge>
  );
}
