import type { ReactNode } from 'react';
import { Checkbox } from '../ui/index.js';

interface Props {
  metrics: readonly string[];
  /** It is left out: the goal cannot also be a guardrail. */
  goal: string;
  value: readonly string[];
  nameOf(metric: string): string;
  onChange(guardrails: string[]): void;
}

export function GuardrailsField({ metrics, goal, value, nameOf, onChange }: Props): ReactNode {
  const others = metrics.filter((metric) => metric !== goal);
  return (
    <fieldset className="choices">
      <legend>Guardrails: what must not get worse</legend>
      {others.map((metric) => (
        <Checkbox
          key={metric}
          checked={value.includes(metric)}
          onChange={(on) => onChange(on ? [...value, metric] : value.filter((other) => other !== metric))}
        >
          {nameOf(metric)}
        </Checkbox>
      ))}
    </fieldset>
  );
}
