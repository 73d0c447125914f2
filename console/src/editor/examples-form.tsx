import { MessagesSquare, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Draft, toValueText, ValueField, type ValueText } from '../draft/index.js';
import { Button, Empty, Section } from '../ui/index.js';
import { Entries } from './entries.js';
import { blankAnswer, withMissingFields } from './schema-fields.js';

export function ExamplesForm({ draft: { form, edit } }: { draft: Draft }): ReactNode {
  const add = (): void =>
    edit({ examples: [...form.examples, { input: toValueText(''), output: toValueText(blankAnswer(form.output)) }] });
  return (
    <div className="pad">
      <Section title="Examples" hint="The model sees these, in order, before the real input.">
        <Entries
          items={form.examples}
          onChange={(examples, announcement) => edit({ examples }, announcement)}
          nameOf={(_, index) => `example ${index + 1}`}
          empty={
            <Empty icon={MessagesSquare} title="No examples yet">
              One or two good answers often teach more than a page of rules.
            </Empty>
          }
        >
          {({ input, output }, change) => (
            <>
              <ValueField label="Input" value={input} onChange={(next) => change({ input: next })} />
              <ValueField label="Ideal answer" value={output} onChange={(next) => change({ output: next })} />
              <MissingFields schema={form.output} answer={output} onChange={(next) => change({ output: next })} />
            </>
          )}
        </Entries>
        <div className="row">
          <Button icon={Plus} onClick={add}>
            Add an example
          </Button>
        </div>
      </Section>
    </div>
  );
}

/** Offers a box for each field of the format that the answer lacks. */
function MissingFields({
  schema,
  answer,
  onChange,
}: {
  schema: string;
  answer: ValueText;
  onChange(answer: ValueText): void;
}): ReactNode {
  const offers = withMissingFields(schema, answer);
  if (offers.length === 0) return null;
  return (
    <div className="row">
      {offers.map(([name, extended]) => (
        <Button key={name} variant="quiet" icon={Plus} onClick={() => onChange(toValueText(extended))}>
          Add “{name}”
        </Button>
      ))}
    </div>
  );
}
