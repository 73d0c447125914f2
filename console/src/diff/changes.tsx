import { type ReactNode, useMemo } from 'react';
import type { PromptContent } from '../api/index.js';
import { changesBetween } from '../draft/index.js';
import { Notice } from '../ui/index.js';
import { TextDiff } from './text-diff.js';

type Side = PromptContent & { version?: number };

interface Props {
  from: Side | undefined;
  to: Side;
  /** What to call the newer side, if it is not a stored version. */
  toName?: string;
}

/** Every field that differs between two versions, side by side. */
export function Changes({ from, to, toName = to.version ? `Version ${to.version}` : 'After' }: Props): ReactNode {
  const fromName = from?.version ? `Version ${from.version}` : 'Before';
  const changes = useMemo(() => changesBetween(from, to), [from, to]);
  if (changes.length === 0) return <Notice>There is no difference between the two.</Notice>;
  return changes.map(({ title, before, after }) => (
    <div key={title} className="card">
      <h3 className="card-head">{title}</h3>
      <div className="diff-names">
        <span>− {fromName}</span>
        <span>+ {toName}</span>
      </div>
      <TextDiff before={before} after={after} />
    </div>
  ));
}
