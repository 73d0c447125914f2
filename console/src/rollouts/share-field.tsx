import type { ReactNode } from 'react';
import { Segments, TextField } from '../ui/index.js';

const USUAL = ['5', '10', '25', '50'].map((share) => [share, `${share}%`] as const);

interface Props {
  value: string;
  /** A shadow may mirror every unit. */
  shadow?: boolean;
  onChange(value: string): void;
}

/** A percentage, as text. */
export function ShareField({ value, shadow, onChange }: Props): ReactNode {
  return (
    <TextField
      label={`Share of traffic${shadow ? ' to mirror' : ''}, in percent`}
      type="number"
      required
      min={0.1}
      max={shadow ? 100 : 99.9}
      step="any"
      value={value}
      onChange={onChange}
      aside={<Segments label="Usual shares" options={USUAL} value={value} onChange={onChange} />}
    />
  );
}
