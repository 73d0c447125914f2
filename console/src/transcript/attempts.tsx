import { Fragment, type ReactNode } from 'react';
import { type Attempt, inConsoleWords, type Repair } from '../api/index.js';
import { Badge, Notice, Verbatim } from '../ui/index.js';
import { REPAIRS } from '../wording/index.js';
import { ToolCalls } from './messages.js';

/** The gate's own message tells the model what to do next. These tell a person what was wrong. */
const REJECTIONS = new Map([
  ['no_answer', 'The reply held no answer in the schema.'],
  ['truncated', 'The reply was cut off, or left something out.'],
  ['syntax', 'The reply was not valid JSON.'],
  ['conflict', 'The reply held answers that disagree.'],
  ['duplicate_key', 'The reply gave this field twice.'],
  ['lossy_number', 'A number was too long to keep exactly.'],
  ['schema_echo', 'The reply repeated the schema, and did not fill it in.'],
  ['declined', 'The reply seemed to decline the task.'],
  ['prose', 'The reply had other text around its answer.'],
  ['unconfirmed', 'The reply had other text around its answer, so the model was asked to confirm it.'],
  ['ungrounded', 'This is not in what the model was given.'],
  ['limit', 'The reply was too long, or too deeply nested, to read.'],
]);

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
              {issues.map(({ kind, path, message }, at) => (
                <li key={at}>
                  <Field path={path} /> {REJECTIONS.get(kind) ?? inConsoleWords(message)}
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
