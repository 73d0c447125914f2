import { diffWordsWithSpace } from 'diff';
import { type ReactNode, useMemo, useState } from 'react';
import { count } from '../wording/index.js';
import { type Row, type Stretch, stretchesOf } from './rows.js';

export function TextDiff({ before, after }: { before: string; after: string }): ReactNode {
  const stretches = useMemo(() => stretchesOf(before, after), [before, after]);
  return (
    <div className="diff">
      {stretches.map((stretch, index) => (
        <Rows key={`${index} ${stretch.rows.length}`} {...stretch} />
      ))}
    </div>
  );
}

function Rows({ folded, rows }: Stretch): ReactNode {
  const [opened, setOpened] = useState(false);
  if (opened || !folded || rows.length < 3) return rows.map((row, index) => <DiffRow key={index} {...row} />);
  return (
    <button type="button" className="diff-fold" onClick={() => setOpened(true)}>
      Show {count(rows.length, rows.some(({ changed }) => changed) ? 'more line' : 'unchanged line')}
    </button>
  );
}

function DiffRow({ changed, before, after }: Row): ReactNode {
  const words = useMemo(
    () => (changed && before && after ? changedWords(before.text, after.text) : undefined),
    [changed, before, after],
  );
  return (
    <div className="diff-row">
      {(
        [
          [before, 'removed', '−', 'del'],
          [after, 'added', '+', 'ins'],
        ] as const
      ).map(([line, kind, sign, Mark]) => (
        <div key={kind} className={`diff-side ${line ? (changed ? kind : 'same') : 'absent'}`} data-line={line?.number}>
          <span className="diff-sign">{line && changed && sign}</span>
          <span>
            {words?.map((word, index) =>
              word[kind] ? <Mark key={index}>{word.value}</Mark> : !word.added && !word.removed && word.value,
            ) ?? line?.text}
          </span>
        </div>
      ))}
    </div>
  );
}

/** Nothing, for lines so unlike that marking their words would only be noise. */
function changedWords(before: string, after: string): ReturnType<typeof diffWordsWithSpace> | undefined {
  const words = diffWordsWithSpace(before, after, { maxEditLength: 200 });
  const kept = words?.reduce((sum, { added, removed, value }) => sum + (added || removed ? 0 : value.length), 0) ?? 0;
  return kept > Math.min(before.length, after.length) / 2 ? words : undefined;
}
