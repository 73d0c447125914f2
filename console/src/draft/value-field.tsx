import type { ReactNode } from 'react';
import { AreaField, Segments } from '../ui/index.js';
import { type ValueText, valueProblem } from './value-text.js';

interface Props {
  label: string;
  value: ValueText;
  onChange(value: ValueText): void;
  hint?: string;
  placeholder?: string;
  rows?: number;
}

const KINDS = [
  ['text', 'Text'],
  ['json', 'JSON'],
] as const;

export function ValueField({ value, onChange, ...field }: Props): ReactNode {
  return (
    <AreaField
      {...field}
      code={value.json}
      value={value.text}
      error={value.text ? valueProblem(value) : undefined}
      onChange={(text) => onChange({ ...value, text })}
      aside={
        <Segments
          label={`Format of ${field.label}`}
          options={KINDS}
          value={value.json ? 'json' : 'text'}
          onChange={(kind) => onChange({ ...value, json: kind === 'json' })}
        />
      }
    />
  );
}
