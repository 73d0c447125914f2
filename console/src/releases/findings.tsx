import { type ReactNode, useState } from 'react';
import { inConsoleWords, type SafetyFinding, type SafetyReport } from '../api/index.js';
import { Badge, Button, Checkbox, Notice } from '../ui/index.js';
import { count, sentence, type Tone, timeAgo } from '../wording/index.js';

const KINDS: Record<SafetyFinding['kind'], [Tone, string]> = {
  fails: ['bad', 'Would fail'],
  generic: ['bad', 'Falls to the generic prompt'],
  'new-shape': ['bad', 'Output changes shape'],
  changed: ['accent', 'Changes'],
  unchanged: ['neutral', 'Unchanged'],
};
const SHOWN_AT_FIRST = 4;

/** The safety check's verdict, what it checked, and what each caller would get, the worst first. */
export function Findings({ safety, children }: { safety: SafetyReport; children?: ReactNode }): ReactNode {
  const { summary, risks, callers, findings } = safety;
  const [unfolded, setUnfolded] = useState(false);
  const shown = unfolded ? findings : findings.slice(0, SHOWN_AT_FIRST);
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
              <li key={risk}>{inConsoleWords(risk)}</li>
            ))}
          </ul>
        )}
        {summary}
      </Notice>
      {children}
      {callers > 0 && (
        <div className="card">
          <h3 className="card-head">
            <span className="grow">What each caller would get</span>
            {shown.length < findings.length && (
              <Button variant="quiet" onClick={() => setUnfolded(true)}>
                Show {findings.length - shown.length} more
              </Button>
            )}
          </h3>
          <ul className="callers" aria-label="Callers">
            {shown.map((finding, index) => (
              <Caller key={index} {...finding} />
            ))}
            {unfolded && callers > findings.length && (
              <li className="muted">and {callers - findings.length} more, none of them worse</li>
            )}
          </ul>
        </div>
      )}
    </>
  );
}

function Caller({ kind, caller, runs, lastSeen, before, after, reasons }: SafetyFinding): ReactNode {
  const [tone, words] = KINDS[kind];
  const [who = '', ...variables] = caller.split(', with ');
  const spell = (ref: string | null): string => ref?.replace('@', ' v') ?? 'no stored prompt';
  return (
    <li>
      <div>
        <strong>{sentence(who)}</strong>
        <p>
          {after === before ? `Keeps ${spell(before)}.` : `From ${spell(before)} to ${spell(after)}.`}{' '}
          {reasons.map(inConsoleWords).join(' ')}
        </p>
        <p className="hint">
          {count(runs, 'run')}, last {timeAgo(lastSeen)}. Sends {variables.join(', with ')}.
        </p>
      </div>
      <Badge tone={tone}>{words}</Badge>
    </li>
  );
}

/** An admin's consent is to the risks that were shown, and lapses if they change. `choice` asks for it. */
export function useConsent(safety: SafetyReport | undefined): { cleared: boolean; force?: true; choice: ReactNode } {
  const [accepted, setAccepted] = useState<string>();
  const risks = safety?.risks.join('\n');
  const forced = Boolean(risks) && accepted === risks;
  return {
    cleared: forced || risks === '',
    force: forced || undefined,
    choice: risks && (
      <Checkbox checked={forced} onChange={(yes) => setAccepted(yes ? risks : undefined)}>
        I understand the risks, and want to go ahead
      </Checkbox>
    ),
  };
}
