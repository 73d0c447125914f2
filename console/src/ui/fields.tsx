import { type ComponentProps, type ReactNode, useId } from 'react';

interface Labelled {
  label: string;
  /** The label is only for screen readers: the place says what the control is. */
  bare?: boolean;
  hint?: ReactNode;
  error?: string;
  /** Drawn at the far end of the label's line. */
  aside?: ReactNode;
}

interface Control {
  id: string;
  'aria-describedby'?: string;
  'aria-invalid'?: boolean;
}

function Field({
  label,
  bare,
  hint,
  error,
  aside,
  control,
}: Labelled & { control(props: Control): ReactNode }): ReactNode {
  const id = useId();
  const note = error ?? hint;
  return (
    <div className="field">
      <div className={bare ? 'sr-only' : 'field-head'}>
        <label htmlFor={id}>{label}</label>
        {aside}
      </div>
      {control({ id, 'aria-describedby': note ? `${id}-note` : undefined, 'aria-invalid': error ? true : undefined })}
      {note && (
        <p id={`${id}-note`} className={error ? 'field-error' : 'hint'}>
          {note}
        </p>
      )}
    </div>
  );
}

type Props<Tag extends 'input' | 'textarea' | 'select'> = Labelled &
  Omit<ComponentProps<Tag>, 'onChange'> & { onChange?(value: string): void };

export function TextField({ label, bare, hint, error, aside, onChange, ...rest }: Props<'input'>): ReactNode {
  return (
    <Field
      {...{ label, bare, hint, error, aside }}
      control={(control) => (
        <input
          className="input"
          autoComplete="off"
          {...control}
          {...rest}
          onChange={(event) => onChange?.(event.target.value)}
        />
      )}
    />
  );
}

export function AreaField({
  label,
  bare,
  hint,
  error,
  aside,
  onChange,
  code,
  ...rest
}: Props<'textarea'> & { code?: boolean }): ReactNode {
  return (
    <Field
      {...{ label, bare, hint, error, aside }}
      control={(control) => (
        <textarea
          className={code ? 'input mono' : 'input'}
          spellCheck={!code}
          {...control}
          {...rest}
          onChange={(event) => onChange?.(event.target.value)}
        />
      )}
    />
  );
}

export type Options<Value extends string = string> = readonly (readonly [value: Value, label: string])[];

export function SelectField({
  label,
  bare,
  hint,
  error,
  aside,
  options,
  onChange,
  ...rest
}: Props<'select'> & { options: Options }): ReactNode {
  return (
    <Field
      {...{ label, bare, hint, error, aside }}
      control={(control) => (
        <select className="input" {...control} {...rest} onChange={(event) => onChange?.(event.target.value)}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    />
  );
}

export function Checkbox({
  checked,
  onChange,
  children,
}: {
  checked: boolean;
  onChange(checked: boolean): void;
  children: ReactNode;
}): ReactNode {
  return (
    <label className="checkbox">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      <span>{children}</span>
    </label>
  );
}

interface SegmentsProps<Value extends string> {
  label: string;
  value: string;
  options: Options<Value>;
  onChange(value: Value): void;
}

/** A choice between a few short options, all in view. */
export function Segments<Value extends string>({ label, value, options, onChange }: SegmentsProps<Value>): ReactNode {
  const name = useId();
  return (
    <div className="segments" role="radiogroup" aria-label={label}>
      {options.map(([option, text]) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {text}
        </label>
      ))}
    </div>
  );
}
