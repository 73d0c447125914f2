import { MessagesSquare, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { blankValue, type Draft, readValueText, ValueField } from '../draft/index.js';
import { Button, Empty, Section } from '../ui/index.js';
import { Entries } from './entries.js';

export function ExamplesForm({ draft: { form, edit } }: { draft: Draft }): ReactNode {
  const schema = readValueText({ text: form.output, json: true });
  const add = (): void => edit({ examples: [...form.examples, { input: blankValue(), output: blankValue(schema) }] });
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
              <ValueField
                label="Ideal answer"
                schema={schema}
                value={output}
                onChange={(next) => change({ output: next })}
              />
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
