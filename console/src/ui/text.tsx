import { type ReactNode, useState } from 'react';
import { fullTime, timeAgo, whole } from '../wording/index.js';
import { Button } from './button.js';

/** How long ago, or with `exact` the date and time, for where a tooltip is not enough. */
export function Time({ at, exact }: { at: number | string; exact?: boolean }): ReactNode {
  return (
    <time dateTime={new Date(at).toISOString()} title={fullTime(at)}>
      {exact ? fullTime(at) : timeAgo(at)}
    </time>
  );
}

const FOLD_AT = 6000;

/** Text from a prompt or a model, exactly as it is. Each of `marks` is highlighted wherever it occurs. */
export function Verbatim({
  text,
  code,
  marks = [],
}: {
  text: string;
  code?: boolean;
  marks?: readonly string[];
}): ReactNode {
  const [unfolded, setUnfolded] = useState(false);
  const folded = !unfolded && text.length > FOLD_AT;
  return (
    <div>
      <div className={code ? 'verbatim mono' : 'verbatim'} dir="auto">
        {marked(folded ? text.slice(0, FOLD_AT) : text, marks)}
      </div>
      {folded && <Button onClick={() => setUnfolded(true)}>Show all {whole(text.length)} characters</Button>}
    </div>
  );
}

function marked(text: string, marks: readonly string[]): ReactNode {
  if (marks.length === 0) return text;
  const longestFirst = marks.toSorted((a, b) => b.length - a.length);
  const literals = longestFirst.map((mark) => mark.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  // A marked 12 is not the one inside 2012.
  const pattern = new RegExp(`(?<!\\d)(${literals.join('|')})(?!\\d)`);
  return text.split(pattern).map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece));
}
