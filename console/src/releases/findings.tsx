import type { ReactNode } from 'react';
import type { SafetyFinding, SafetyReport } from '../api/index.js';
import { Badge, Notice } from '../ui/index.js';
import { type Tone, timeAgo } from '../wording/index.js';

const KINDS: Record<SafetyFinding['kind'], [Tone, string]> = {
  fails: ['bad', 'Would fail'],
  generic: ['bad', 'Falls to the generic prompt'],
  'new-shape': ['bad', 'Output changes shape'],
  changed: ['accent', 'Changes'],
  unchanged: ['neutral', 'Unchanged'],
};
const SHOWN = 10;

/** The safety check's verdict, what it checked, and what each caller would get. */
export function Findings({ safety: { summary, risks, callers, findings } }: { safety: SafetyReport }): ReactNode {
  const passed = callers > 0 ? 'Safety check passed' : 'No risk found, but no caller was checked';
  return (
    <>
      <Notice
        tone={risks.length > 0 ? 'warn' : callers > 0 ? 'good' : undefined}
        title={risks.length > 0 ? 'This could break the applications that use it' : passed}
      >
        {risks.length > 0 && (
          <ul className="bullets">
            {risks.map((risk) => (
              <li key={risk}>{risk}</li>
            ))}
          </ul>
        )}
        {summary}
      </Notice>
      {callers > 0 && (
        <ul className="bullets stack" aria-label="Callers">
          {findings.slice(0, SHOWN).map((finding) => (
            <Caller key={JSON.stringify(finding)} {...finding} />
          ))}
          {callers > SHOWN && <li className="muted">and {callers - SHOWN} more, none of them worse</li>}
        </ul>
      )}
    </>
  );
}

function Caller({ kind, caller, runs, lastSeen, before, after, reasons }: SafetyFinding): ReactNode {
  const [tone, words] = KINDS[kind];
  return (
    <li>
      <Badge tone={tone}>{words}</Badge> {caller}
      <p className="hint">
        {runs.toLocaleString('en')} {runs === 1 ? 'run' : 'runs'}, last {timeAgo(lastSeen)}.{' '}
        {after && after !== before && `Gets ${after}. `}
        {reasons.join(' ')}
      </p>
    </li>
  );
}
