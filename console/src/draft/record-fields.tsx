import { type ReactNode, useState } from 'react';
import { AreaField, SelectField, TextField } from '../ui/index.js';
import { fromValueText, isRounded, type ValueText, valueProblem } from './value-text.js';

type Plain = string | number | boolean;

/** The value, if it is an object of texts, numbers and booleans. */
export function plainFieldsOf(value: ValueText): Record<string, Plain> | undefined {
  const parsed = valueProblem(value) ? undefined : fromValueText(value);
  if (typeof parsed !== 'object' || parsed === null || Array.isArray(parsed)) return undefined;
  const parts = Object.values(parsed);
  return parts.length > 0 && parts.every((part) => typeof part !== 'object')
    ? (parsed as Record<string, Plain>)
    : undefined;
}

export function RecordFields({
  record,
  onChange,
}: {
  record: Record<string, Plain>;
  onChange(record: Record<string, Plain>): void;
}): ReactNode {
  return (
    <div className="record">
      {Object.entries(record).map(([name, value]) => (
        <PlainField key={name} label={name} value={value} onChange={(next) => onChange({ ...record, [name]: next })} />
      ))}
    </div>
  );
}

function PlainField({
  label,
  value,
  onChange,
}: {
  label: string;
  value: Plain;
  onChange(value: Plain): void;
}): ReactNode {
  const [typed, setTyped] = useState<string>();
  const [valueAtFocus, setValueAtFocus] = useState(value);
  if (typeof value === 'string') return <AreaField label={label} value={value} onChange={onChange} />;
  if (typeof value === 'boolean') {
    return (
      <SelectField
        label={label}
        value={String(value)}
        options={[
          ['true', 'Yes'],
          ['false', 'No'],
        ]}
        onChange={(next) => onChange(next === 'true')}
      />
    );
  }
  return (
    <TextField
      label={label}
      type="number"
      step="any"
      required
      value={typed ?? value}
      error={typed && isRounded(typed) ? `This is too large to keep exactly, so it stays ${value}.` : undefined}
      onFocus={() => setValueAtFocus(value)}
      onBlur={() => setTyped(undefined)}
      onChange={(text) => {
        setTyped(text);
        if (text) onChange(isRounded(text) ? valueAtFocus : Number(text));
      }}
    />
  );
}
