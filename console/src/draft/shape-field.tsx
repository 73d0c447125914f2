import { Plus, Undo2, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { AreaField, Button, IconButton, SelectField, TextField } from '../ui/index.js';
import { excerpt } from '../wording/index.js';
import { blankOf, indexOfChoice, isRecord, misfitOf, type Shape } from './shape.js';
import { isRounded } from './value-text.js';

interface Props<Kind extends Shape['kind'] = Shape['kind']> {
  label: string;
  shape: Shape & { kind: Kind };
  /** Undefined, here and in a change, is no value. */
  value: unknown;
  onChange(value: unknown): void;
  required?: boolean;
  hint?: ReactNode;
  placeholder?: string;
  /** Drawn at the far end of the label's line. */
  aside?: ReactNode;
}

/** The box, or the boxes, for a value of one shape. */
export function ShapeField({ shape, hint = shape.description, ...rest }: Props): ReactNode {
  const props = { ...rest, hint };
  if (shape.kind === 'text') return <TextBox {...props} shape={shape} />;
  if (shape.kind === 'number') return <NumberBox {...props} shape={shape} />;
  if (shape.kind === 'choice') return <ChoiceBox {...props} shape={shape} />;
  const misfit = misfitOf(shape, props.value);
  return (
    <fieldset className="field" aria-label={props.label}>
      <div className="field-head">
        {props.label}
        {props.aside}
      </div>
      <div className="record">
        {shape.kind === 'list' ? <Items {...props} shape={shape} /> : <Fields {...props} shape={shape} />}
      </div>
      {(misfit ?? hint) && <p className={misfit ? 'field-error' : 'hint'}>{misfit ?? hint}</p>}
    </fieldset>
  );
}

function TextBox({ shape, value, onChange, required, ...field }: Props<'text'>): ReactNode {
  const empty = required ? (shape.nullable ? null : '') : undefined;
  return (
    <AreaField
      {...field}
      value={typeof value === 'string' ? value : ''}
      error={misfitOf(shape, value)}
      onChange={(text) => onChange(text || empty)}
    />
  );
}

function NumberBox({ shape, value, onChange, required, ...field }: Props<'number'>): ReactNode {
  const [typed, setTyped] = useState<string>();
  const [valueAtFocus, setValueAtFocus] = useState(value);
  const tooLarge = `This is too large to keep exactly, so it stays ${value ?? 'empty'}.`;
  return (
    <TextField
      {...field}
      data-takes-focus
      type="number"
      step="any"
      value={typed ?? (typeof value === 'number' ? value : '')}
      error={typed && isRounded(typed) ? tooLarge : misfitOf(shape, value)}
      onFocus={() => setValueAtFocus(value)}
      onBlur={() => setTyped(undefined)}
      onChange={(text) => {
        setTyped(text);
        if (text) onChange(isRounded(text) ? valueAtFocus : Number(text));
        else onChange(required ? (shape.nullable ? null : valueAtFocus) : undefined);
      }}
    />
  );
}

function ChoiceBox({ shape, value, onChange, required, placeholder, ...field }: Props<'choice'>): ReactNode {
  const chosen = indexOfChoice(shape.choices, value);
  const mayBeEmpty = !required || shape.nullable;
  const none = ['-1', placeholder || (mayBeEmpty ? 'None' : 'Choose…')] as const;
  const options = shape.choices.map((choice, index) => [String(index), nameOf(choice)] as const);
  return (
    <SelectField
      {...field}
      data-takes-focus
      value={chosen}
      error={misfitOf(shape, value)}
      options={mayBeEmpty || chosen < 0 ? [none, ...options] : options}
      onChange={(index) => onChange(index === '-1' && required && shape.nullable ? null : shape.choices[Number(index)])}
    />
  );
}

function nameOf(choice: unknown): string {
  if (typeof choice === 'boolean') return choice ? 'Yes' : 'No';
  return choice === null ? 'Empty' : excerpt(choice);
}

function Fields({ shape, value, onChange }: Props<'group'>): ReactNode {
  const given = new Map(Object.entries(isRecord(value) ? value : {}));
  const fields = shape.fields(Object.fromEntries(given));
  const [removed, setRemoved] = useState(new Map<string, unknown>());
  // In the schema's order, since a model copies an example's.
  const set = (changed: string, next: unknown): void => {
    const entries = fields.map(({ name }) => [name, name === changed ? next : given.get(name)]);
    onChange(Object.fromEntries(entries.filter(([, part]) => part !== undefined)));
  };
  const remove = (name: string): void => {
    setRemoved(new Map(removed).set(name, given.get(name)));
    set(name, undefined);
  };
  return fields.map(({ name, shape: part, required, stray }) =>
    // A schema may hold itself, so a group's boxes wait to be asked for.
    part.kind === 'group' && given.get(name) == null ? (
      <div key={name} className="row">
        <Button variant="quiet" icon={Plus} onClick={() => set(name, removed.get(name) ?? {})}>
          {removed.has(name) ? 'Put back' : 'Add'} “{name}”
        </Button>
      </div>
    ) : (
      <Removable
        key={name}
        label={name}
        remove={(stray || (part.kind === 'group' && !required)) && (() => remove(name))}
      >
        <ShapeField
          label={name}
          shape={part}
          required={required}
          hint={stray ? 'The schema has no such field.' : undefined}
          value={given.get(name)}
          onChange={(next) => set(name, next)}
        />
      </Removable>
    ),
  );
}

function Items({ label, shape, value, onChange }: Props<'list'>): ReactNode {
  const items: unknown[] = Array.isArray(value) ? value : [];
  const [removed, setRemoved] = useState<{ index: number; item: unknown }>();
  const remove = (index: number): void => {
    setRemoved({ index, item: items[index] });
    onChange(items.toSpliced(index, 1));
  };
  const undo = (): void => {
    if (removed) onChange(items.toSpliced(removed.index, 0, removed.item));
    setRemoved(undefined);
  };
  const add = (): void => onChange([...items, blankOf(shape.item(items.at(-1))) ?? items.at(-1) ?? null]);
  return (
    <>
      {items.map((item, index) => (
        <Removable key={index} label={`${label} ${index + 1}`} remove={() => remove(index)}>
          <ShapeField
            required
            label={`${label} ${index + 1}`}
            shape={shape.item(item)}
            value={item}
            onChange={(next) => onChange(items.with(index, next ?? null))}
          />
        </Removable>
      ))}
      <div className="row">
        <Button variant="quiet" icon={Plus} onClick={add}>
          Add to “{label}”
        </Button>
        {value === undefined && (
          <Button variant="quiet" onClick={() => onChange([])}>
            It has no items
          </Button>
        )}
        {removed && (
          <Button variant="quiet" icon={Undo2} onClick={undo}>
            Put back item {removed.index + 1}
          </Button>
        )}
      </div>
    </>
  );
}

function Removable({
  label,
  remove,
  children,
}: {
  label: string;
  remove: (() => void) | false;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="removable">
      {children}
      {/* The second click of a double click lands on the next one's button. */}
      {remove && <IconButton label={`Remove ${label}`} icon={X} onClick={({ detail }) => detail < 2 && remove()} />}
    </div>
  );
}
