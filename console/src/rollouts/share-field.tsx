import type { ReactNode } from 'react';
import { Segments, TextField } from '../ui/index.js';

const USUAL = ['5', '10', '25', '50'].map((share) => [share, `${share}%`] as const);

/** A percentage, as text. */
export function ShareField({ value, onChange }: { value: string; onChange(value: string): void }): ReactNode {
  return (
    <TextField
      label="Share of traffic, in percent"
      type="number"
      required
      min={0.1}
      max={99.9}
      step="any"
      value={value}
      onChange={onChange}
      aside={<Segments label="Usual shares" options={USUAL} value={value} onChange={onChange} />}
    />
  );
}
