import type { ReactNode } from 'react';
import type { Binding, Outcome } from '../api/index.js';
import { bindingParts, OUTCOMES, type Tone } from '../wording/index.js';

export function Badge({
  tone = 'neutral',
  dot,
  children,
}: {
  tone?: Tone;
  dot?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <span className={dot ? 'badge dot' : 'badge'} data-tone={tone}>
      {children}
    </span>
  );
}

export function OutcomeBadge({ outcome }: { outcome: Outcome }): ReactNode {
  return (
    <Badge dot tone={OUTCOMES[outcome].tone}>
      {OUTCOMES[outcome].label}
    </Badge>
  );
}

export function BindingChips({ bind }: { bind?: Binding }): ReactNode {
  return (
    <span className="row tight">
      {bindingParts(bind).map(([kind, value]) => (
        <span className="chip" key={kind}>
          <span className="faint">{kind}</span> {value}
        </span>
      ))}
    </span>
  );
}
