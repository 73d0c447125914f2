import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { type DatasetRow, hasCode, type NewDatasetRow, useWrite } from '../api/index.js';
import { createShelf, useShelved } from '../browser/index.js';
import { fromValueText, toValueText, ValueField, type ValueText, valueProblem } from '../draft/index.js';
import { Button, FormDialog, Notice } from '../ui/index.js';
import { announce } from './undo.js';

const PARTS = ['input', 'variables', 'expected'] as const;

/** A case as it was shown, without an id if it is new, and the parts of it that have been typed over. */
interface Typed extends Partial<Record<(typeof PARTS)[number], ValueText>> {
  row: NewDatasetRow & Partial<DatasetRow>;
}

/** By dataset. Kept outside the page, so that it outlasts a reload and an expired sign-in. */
const edits = createShelf<Typed>('sessionStorage', 'cuecard:case:');

export function beginEdit(dataset: string, row: DatasetRow): void {
  edits.set(dataset, { row });
}

export function beginNewRow(dataset: string, variables: readonly string[]): void {
  edits.set(dataset, { row: { variables: Object.fromEntries(variables.map((name) => [name, ''])) } });
}

interface Props {
  dataset: string;
  /** The format of the prompt's answers, for a case that does not carry its own. */
  schema?: object;
}

/** The dialog, for as long as a case of this dataset is open and neither saved nor cancelled. */
export function RowEditor(props: Props): ReactNode {
  const typed = useShelved(edits, props.dataset);
  return typed && <CaseDialog {...props} typed={typed} />;
}

function CaseDialog({ dataset: name, schema, typed }: Props & { typed: Typed }): ReactNode {
  const { id, run, setup, variables } = typed.row;
  const close = (): void => edits.set(name, undefined);
  const save = useWrite('POST /datasets/rows', (change) => {
    announce(change, id ? 'Row saved' : 'Row added', id ? undefined : 'The dataset has this row already');
    close();
  });
  const remove = useWrite('POST /datasets/rows/remove', (change) => {
    announce(change, 'Row removed');
    close();
  });
  const error = save.error ?? remove.error;
  const overtaken = hasCode(error, 'row_not_found');
  const keepAsNew = (): void => {
    edits.set(name, { ...typed, row: { ...typed.row, id: undefined, run: undefined } });
    save.reset();
    remove.reset();
  };
  const field = (part: (typeof PARTS)[number]): { value: ValueText; onChange(value: ValueText): void } => ({
    value: typed[part] ?? toValueText(typed.row[part] === undefined ? '' : typed.row[part]),
    onChange: (value) => edits.set(name, { ...typed, [part]: value }),
  });
  const format = setup?.output === undefined ? schema : setup.output;
  const changed = PARTS.flatMap((part) => typed[part] ?? []);

  return (
    <FormDialog
      title={id ? 'Edit the row' : 'New row'}
      description={
        run && (
          <>
            A copy of{' '}
            <Link className="link" to={`/runs/${run}`} onClick={() => changed.length === 0 && close()}>
              a recorded run
            </Link>
            , which stays as it is.
          </>
        )
      }
      action="Save the row"
      write={{ isPending: save.isPending || remove.isPending, error: overtaken ? null : error }}
      disabled={overtaken || changed.length === 0 || changed.some((value) => value.text && valueProblem(value))}
      alternative={
        id && (
          <Button
            icon={Trash2}
            disabled={overtaken}
            busy={remove.isPending}
            onClick={() => remove.mutate({ name, ids: [id] })}
          >
            Remove
          </Button>
        )
      }
      onSubmit={() => save.mutate({ name, rows: [rowOf(typed)], insteadOf: id ? [id] : [] })}
      onClose={close}
    >
      {overtaken && (
        <Notice
          tone="warn"
          title="Someone changed or removed this row in the meantime"
          action={changed.length > 0 && <Button onClick={keepAsNew}>Keep mine as a new row</Button>}
        />
      )}
      <ValueField label="Input" rows={3} {...field('input')} />
      {Object.keys(variables).length > 0 && <ValueField label="Variables" {...field('variables')} />}
      <ValueField
        label="Expected answer"
        hint="Without one, only a judge can score this row."
        // An eval compares the fields that are given, so none is required.
        schema={format ? { ...format, required: [] } : undefined}
        {...field('expected')}
      />
    </FormDialog>
  );
}

/** What was not typed over stays exactly as it is stored. An empty box means that there is no value. */
function rowOf({ row: { id, ...row }, input, variables, expected }: Typed): NewDatasetRow {
  const read = (value: ValueText): unknown => (['', '{}'].includes(value.text) ? undefined : fromValueText(value));
  const given = Object.entries((variables ? read(variables) : row.variables) ?? {});
  return {
    ...row,
    ...(input && { input: read(input) }),
    // The tool calls that were recorded went with the old answer.
    ...(expected && { expected: read(expected), expectedCalls: undefined }),
    variables: Object.fromEntries(id ? given : given.filter(([, value]) => value !== '')),
  };
}
