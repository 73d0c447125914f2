import type { ReactNode } from 'react';
import { Verbatim } from '../ui/index.js';
import { asText } from '../wording/index.js';

/** Text as it is; an object as its fields, one under another. */
export function Answer({ value, marks }: { value: unknown; marks?: readonly string[] }): ReactNode {
  const show = (part: unknown): ReactNode => (
    <Verbatim text={asText(part)} code={typeof part === 'object'} marks={marks} />
  );
  if (typeof value !== 'object' || value === null || Array.isArray(value) || Object.keys(value).length === 0)
    return show(value);
  return (
    <dl className="answer">
      {Object.entries(value).map(([field, part]) => (
        <div key={field}>
          <dt>{field}</dt>
          <dd>{show(part)}</dd>
        </div>
      ))}
    </dl>
  );
}
