import { Fragment, type ReactNode } from 'react';
import type { Attempt, Repair } from '../api/index.js';
import { Badge, Notice, Verbatim } from '../ui/index.js';
import { REPAIRS } from '../wording/index.js';
import { ToolCalls } from './messages.js';

export function Attempts({ attempts }: { attempts: readonly Attempt[] }): ReactNode {
  return (
    <ol className="card" aria-label="Attempts">
      {attempts.map(({ text, issues, toolCalls }, index) => (
        <li key={index} className="message">
          <div className="row">
            <span className="speaker" data-tone="neutral">
              Reply {index + 1}
            </span>
            {issues && <Badge tone="bad">Turned down</Badge>}
          </div>
          <Verbatim code text={text} />
          <ToolCalls calls={toolCalls} />
          {issues && (
            <ul className="bullets toned" data-tone="bad">
              {issues.map(({ path, message }, at) => (
                <li key={at}>
                  <Field path={path} /> {message}
                </li>
              ))}
            </ul>
          )}
        </li>
      ))}
    </ol>
  );
}

export function Repairs({ repairs }: { repairs: readonly Repair[] }): ReactNode {
  if (repairs.length === 0) return null;
  return (
    <Notice tone="accent" title="The reply needed tidying">
      <ul className="bullets">
        {[...Map.groupBy(repairs, ({ kind }) => kind)].map(([kind, alike]) => (
          <li key={kind}>
            {REPAIRS[kind] ?? kind}
            {alike.map(({ path }, index) => (
              <Fragment key={index}>
                {' '}
                <Field path={path} />
              </Fragment>
            ))}
          </li>
        ))}
      </ul>
    </Notice>
  );
}

function Field({ path }: { path: string }): ReactNode {
  return path && <code>{path.slice(1)}</code>;
}
