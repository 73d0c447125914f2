import { type ReactNode, useState } from 'react';
import { AreaField, Button, Segments } from '../ui/index.js';
import { blankOf, isRecord, type Shape, shapeOf } from './shape.js';
import { ShapeField } from './shape-field.js';
import { readValueText, toValueText, type ValueText, valueProblem } from './value-text.js';

interface Props {
  label: string;
  /** The JSON Schema that the value should fit. Without one, an object gets a box for each field that it has. */
  schema?: unknown;
  value: ValueText;
  onChange(value: ValueText): void;
  hint?: string;
  placeholder?: string;
  rows?: number;
}

/** A longer value would make more boxes than a page can draw between two key presses. */
const LONGEST_AS_FIELDS = 20_000;

/** What a new value of this schema starts as. */
export function blankValue(schema?: unknown): ValueText {
  return toValueText(blankOf(shapeOf(schema, undefined)));
}

/** The one form for an answer, an example, a correction or a sample value, so that nobody has to write JSON. */
export function ValueField({ schema, value, onChange, rows, ...field }: Props): ReactNode {
  const [raw, setRaw] = useState(false);
  const [replaced, setReplaced] = useState<ValueText>();
  const parsed = value.text ? readValueText(value) : undefined;
  const shape = shapeOf(schema, parsed);
  const hasFields = (schema ? shape.kind !== 'text' : shape.kind === 'group') && hasBoxes(shape, parsed);
  const fits = hasFields && (!value.text || canShow(shape, parsed)) && value.text.length <= LONGEST_AS_FIELDS;
  const switcher = (
    <Segments
      label={`Format of ${field.label}`}
      options={[fits ? ['fields', 'Fields'] : ['text', 'Text'], ['json', 'JSON']]}
      value={fits ? (raw ? 'json' : 'fields') : value.json ? 'json' : 'text'}
      onChange={(kind) => {
        setRaw(kind !== 'fields');
        onChange(fits && parsed !== undefined ? asJson(parsed) : { ...value, json: kind !== 'text' });
      }}
    />
  );

  if (fits && !raw) {
    const putBack = replaced && (
      <Button variant="quiet" onClick={() => onChange(replaced)}>
        Put back the text
      </Button>
    );
    return (
      <ShapeField
        {...field}
        hint={putBack ?? field.hint}
        aside={switcher}
        shape={shape}
        value={parsed}
        onChange={(next) => onChange(toValueText(next))}
      />
    );
  }
  const startAgain = (): void => {
    setRaw(false);
    setReplaced(value);
    onChange(blankValue(schema));
  };
  return (
    <div className="stack tight">
      <AreaField
        {...field}
        rows={rows}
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
      {hasFields && !fits && !canShow(shape, parsed) && (
        <div className="row">
          <Button onClick={startAgain}>Replace it with an empty form</Button>
        </div>
      )}
    </div>
  );
}

function asJson(value: unknown): ValueText {
  return { text: JSON.stringify(value, null, 2), json: true };
}

function hasBoxes(shape: Shape, value: unknown): boolean {
  return shape.kind !== 'group' || shape.fields(isRecord(value) ? value : {}).length > 0;
}

/** A wrong choice or number is shown in its box, with the reason. Boxes for a list or a group would hide other text. */
function canShow({ kind }: Shape, value: unknown): boolean {
  if (kind === 'group') return isRecord(value);
  return kind === 'list' ? Array.isArray(value) : value !== undefined;
}
