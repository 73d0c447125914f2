import { type ReactNode, useMemo } from 'react';
import type { PromptContent } from '../api/index.js';
import { changesBetween } from '../draft/index.js';
import { Notice } from '../ui/index.js';
import { TextDiff } from './text-diff.js';

/** Every field that differs between two versions, side by side. */
export function Changes({ from, to }: { from: PromptContent | undefined; to: PromptContent }): ReactNode {
  const changes = useMemo(() => changesBetween(from, to), [from, to]);
  if (changes.length === 0) return <Notice>There is no difference between the two.</Notice>;
  return changes.map(({ title, before, after }) => (
    <div key={title} className="card">
      <h3 className="card-head">{title}</h3>
      <TextDiff before={before} after={after} />
    </div>
  ));
}
