import { type ReactNode, useState } from 'react';
import { AreaField, Segments } from '../ui/index.js';
import { plainFieldsOf, RecordFields } from './record-fields.js';
import { toValueText, type ValueText, valueProblem } from './value-text.js';

interface Props {
  label: string;
  value: ValueText;
  onChange(value: ValueText): void;
  hint?: string;
  placeholder?: string;
  rows?: number;
}

/** Text or JSON. An object of plain values gets a box for each, so that nobody has to write JSON to fix a word. */
export function ValueField({ value, onChange, ...field }: Props): ReactNode {
  const [raw, setRaw] = useState(false);
  const record = plainFieldsOf(value);
  const asFields = record && !raw;
  const switcher = (
    <Segments
      label={`Format of ${field.label}`}
      options={[record ? ['fields', 'Fields'] : ['text', 'Text'], ['json', 'JSON']]}
      value={asFields ? 'fields' : value.json ? 'json' : 'text'}
      onChange={(kind) => {
        setRaw(kind === 'json');
        onChange({ ...value, json: kind !== 'text' });
      }}
    />
  );

  if (asFields) {
    return (
      <fieldset className="field" aria-label={field.label}>
        <div className="field-head">
          {field.label}
          {switcher}
        </div>
        <RecordFields record={record} onChange={(next) => onChange(toValueText(next))} />
        {field.hint && <p className="hint">{field.hint}</p>}
      </fieldset>
    );
  }
  return (
    <AreaField
      {...field}
      code={value.json}
      aside={switcher}
      value={value.text}
      error={value.text ? valueProblem(value) : undefined}
      onChange={(text) => {
        // The box must not turn into fields under the hands of someone who is typing JSON.
        setRaw(true);
        onChange({ ...value, text });
      }}
    />
  );
}
