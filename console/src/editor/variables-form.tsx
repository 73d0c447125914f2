import { Braces, Plus } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { type Draft, ValueField, type VariableRow } from '../draft/index.js';
import { variablesOf } from '../trial/index.js';
import { Button, Empty, type Options, Section, SelectField, TextField } from '../ui/index.js';
import { Entries } from './entries.js';

const TYPES: Options = [
  ['', 'Anything'],
  ['string', 'Text'],
  ['number', 'Number'],
  ['integer', 'Whole number'],
  ['boolean', 'Yes or no'],
  ['array', 'List'],
  ['object', 'Group of fields'],
];
const NEEDS: Options = [
  ['', 'If the text uses it'],
  ['true', 'Always'],
  ['false', 'No'],
];

export function VariablesForm({ draft: { form, edit } }: { draft: Draft }): ReactNode {
  const used = useMemo(
    () => variablesOf({ template: form.template, partials: form.partials }),
    [form.template, form.partials],
  );
  const unlisted = used.filter(({ name }) => !form.variables.some((row) => row.name.trim() === name));
  const add = (name: string): void => edit({ variables: [...form.variables, { name }] });
  return (
    <div className="pad">
      <Section
        title="Variables"
        hint="The application fills these in on each call. List one here to give it a default or a type."
      >
        <Entries
          items={form.variables}
          onChange={(variables, announcement) => edit({ variables }, announcement)}
          nameOf={({ name }) => `variable ${name}`}
          empty={
            <Empty icon={Braces} title="No variables listed">
              Write <code>{'{{name}}'}</code> in the template wherever a value should go.
            </Empty>
          }
        >
          {(row, change) => <VariableFields row={row} change={change} />}
        </Entries>
        <div className="row">
          <Button icon={Plus} onClick={() => add('')}>
            Add a variable
          </Button>
          {unlisted.map(({ name }) => (
            <Button key={name} variant="quiet" icon={Plus} onClick={() => add(name)}>
              {name}
            </Button>
          ))}
        </div>
      </Section>
    </div>
  );
}

function VariableFields({ row, change }: { row: VariableRow; change(change: Partial<VariableRow>): void }): ReactNode {
  const json = row.type !== undefined && row.type !== 'string';
  const setType = (type: VariableRow['type']): void =>
    change({ type, default: row.default && type ? { ...row.default, json: type !== 'string' } : row.default });
  return (
    <>
      <div className="columns">
        <TextField label="Name" value={row.name} onChange={(name) => change({ name })} />
        <SelectField
          label="Type"
          options={TYPES}
          value={row.type ?? ''}
          onChange={(type) => setType((type || undefined) as VariableRow['type'])}
        />
        <SelectField
          label="Required"
          options={NEEDS}
          value={String(row.required ?? '')}
          onChange={(need) => change({ required: need ? need === 'true' : undefined })}
        />
      </div>
      <ValueField
        label="Default"
        schema={row.type && { type: row.type }}
        placeholder={row.default ? 'Empty' : 'None'}
        value={row.default ?? { text: '', json }}
        onChange={(value) => change({ default: value.text || value.json !== json ? value : undefined })}
      />
      <TextField
        label="Description"
        value={row.description ?? ''}
        onChange={(description) => change({ description })}
      />
    </>
  );
}
