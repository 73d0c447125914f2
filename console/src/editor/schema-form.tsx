import { ListChecks, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { JsonEditor } from '../code/index.js';
import type { Draft } from '../draft/index.js';
import { AreaField, Button, Checkbox, Empty, Section, Segments, SelectField, TextField } from '../ui/index.js';
import { Entries } from './entries.js';
import { KINDS, type Kind, kindOf, readFields, type SchemaField, withKind, writeFields } from './schema-fields.js';

export function SchemaForm({ draft: { form, edit } }: { draft: Draft }): ReactNode {
  return (
    <AnswerFormat
      hint="An agent’s own schema comes first."
      value={form.output}
      onChange={(output, announcement) => edit({ output }, announcement)}
    />
  );
}

interface FormatProps {
  hint: string;
  /** A JSON Schema, as text. */
  value: string;
  /** `announcement` says what was removed, so that Undo can be offered. */
  onChange(value: string, announcement?: string): void;
}

export function AnswerFormat({ hint, value, onChange }: FormatProps): ReactNode {
  const fields = readFields(value);
  const [mode, setMode] = useState(fields ? 'fields' : 'json');
  const setFields = (next: SchemaField[], announcement?: string): void =>
    onChange(writeFields(value, next), announcement);
  const isFree = (name: string): boolean => !fields?.some((field) => field.name === name);
  const add = (): void => {
    let number = 1;
    while (!isFree(`field${number}`)) number++;
    setFields([...(fields ?? []), { name: `field${number}`, required: true, schema: KINDS.text.schema }]);
  };

  return (
    <div className="pad">
      <Section
        title="Output schema"
        hint={`Every answer is checked against this. ${hint}`}
        actions={
          fields && (
            <Segments
              label="Edit as"
              value={mode}
              options={[
                ['fields', 'Fields'],
                ['json', 'JSON Schema'],
              ]}
              onChange={setMode}
            />
          )
        }
      >
        {fields && mode === 'fields' ? (
          <>
            <Entries
              items={fields}
              onChange={setFields}
              nameOf={({ name }) => `field ${name}`}
              empty={
                <Empty icon={ListChecks} title="The model answers in its own words">
                  Add fields to get the same shape every time, such as a verdict and a reason.
                </Empty>
              }
            >
              {(field, change) => <FieldForm field={field} change={change} isFree={isFree} />}
            </Entries>
            <div className="row">
              <Button icon={Plus} onClick={add}>
                Add a field
              </Button>
            </div>
          </>
        ) : (
          <JsonEditor label="JSON Schema" value={value} onChange={onChange} />
        )}
      </Section>
    </div>
  );
}

interface FieldProps {
  field: SchemaField;
  change(change: Partial<SchemaField>, announcement?: string): void;
  isFree(name: string): boolean;
}

function FieldForm({ field: { name, required, schema }, change, isFree }: FieldProps): ReactNode {
  // What is in a box while it has the focus: a name on its way to being unique, or choices with a line just begun.
  const [typedName, setTypedName] = useState<string>();
  const [nameAtFocus, setNameAtFocus] = useState(name);
  const [typedChoices, setTypedChoices] = useState<string>();
  const kind = kindOf(schema);
  const setKind = (next: Kind): void => {
    const changed = withKind(schema, next);
    const losesLimits = Object.keys(schema).some((keyword) => keyword !== 'items' && !(keyword in changed));
    change(
      { schema: changed },
      losesLimits ? `“${name}” no longer has the choices or limits of its old type` : undefined,
    );
  };
  const kinds = Object.entries(KINDS).map(([id, { label }]) => [id, label] as const);
  return (
    <>
      <div className="columns">
        <TextField
          label="Name"
          value={typedName ?? name}
          error={
            typedName && typedName.trim() !== name
              ? `Choose a name that no other field has, or it stays “${name}”.`
              : undefined
          }
          onFocus={() => setNameAtFocus(name)}
          onBlur={() => setTypedName(undefined)}
          onChange={(text) => {
            setTypedName(text);
            const next = text.trim();
            change({ name: next && (next === name || isFree(next)) ? next : nameAtFocus });
          }}
        />
        <SelectField
          label="Type"
          value={kind ?? ''}
          options={kind ? kinds : [['', 'Custom (see JSON Schema)'], ...kinds]}
          onChange={(next) => setKind(next as Kind)}
        />
      </div>
      {kind === 'choice' && (
        <AreaField
          label="Choices, one on each line"
          value={typedChoices ?? schema.enum?.join('\n')}
          onBlur={() => setTypedChoices(undefined)}
          onChange={(text) => {
            setTypedChoices(text);
            change({
              schema: {
                ...schema,
                enum: [
                  ...new Set(
                    text
                      .split('\n')
                      .map((line) => line.trim())
                      .filter(Boolean),
                  ),
                ],
              },
            });
          }}
        />
      )}
      <TextField
        label="What it should hold"
        value={schema.description ?? ''}
        onChange={(text) => change({ schema: { ...schema, description: text || undefined } })}
      />
      <Checkbox checked={required} onChange={(next) => change({ required: next })}>
        Every answer must have it
      </Checkbox>
    </>
  );
}
