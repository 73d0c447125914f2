import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import {
  liveVersion,
  type Message,
  type PromptDraft,
  request,
  type StoredRun,
  useRead,
  useWrite,
} from '../api/index.js';
import { createShelf, useShelved } from '../browser/index.js';
import {
  fromValueText,
  startingVersion,
  toValueText,
  ValueField,
  type ValueText,
  valueProblem,
} from '../draft/index.js';
import { FormDialog, Notice, TextField, toast } from '../ui/index.js';
import { bestAnswerOf, useAnswerSchema } from './best-answer.js';

interface Typed {
  input?: ValueText;
  output?: ValueText;
  note?: string;
}

/** By run. Kept outside the page, so that it outlasts a reload and an expired sign-in. */
const typedExamples = createShelf<Typed>('sessionStorage', 'cuecard:example:');

/** Saves a new version: the newest active one, with this run as one more example. */
export function ExampleDialog({ run, name, onClose }: { run: StoredRun; name: string; onClose(): void }): ReactNode {
  const entry = useRead('GET /prompts/get', { name });
  const sent = useRead('GET /runs/messages', { id: run.id }, { staleTime: Infinity });
  const typed = useShelved(typedExamples, run.id);
  const {
    input = toValueText(run.content?.input ?? lastQuestion(sent.data?.messages)),
    output = bestAnswerOf(run),
    note = 'Add an example from a real run',
  } = typed ?? {};
  const change = (part: Typed): void => typedExamples.set(run.id, { ...typed, ...part });
  const close = (): void => {
    typedExamples.set(run.id, undefined);
    onClose();
  };
  const { schema, loading } = useAnswerSchema(run);
  const save = useWrite('POST /prompts/save', ({ version }) => {
    toast(`Saved as version ${version} of ${name}. It is not live yet`);
    close();
  });

  const newest = entry.data && startingVersion(entry.data);
  const live = entry.data && liveVersion(entry.data);
  // Saving checks an example against the prompt's own schema only, and the run's may have come from its agent.
  const check = useMutation({ mutationFn: (draft: PromptDraft) => request('POST /render', { draft }) });
  const submit = (): void => {
    if (!newest) return;
    const example = { input: fromValueText(input), output: fromValueText(output) };
    const prompt = { ...newest, examples: [...(newest.examples ?? []), example], keepPartials: true };
    const expectedVersion = entry.data?.versions.at(-1)?.version;
    check.mutate(
      { name, template: 'Answer.', output: schema, examples: [example] },
      { onSuccess: () => save.mutate({ prompt, note, expectedVersion, release: false }) },
    );
  };

  return (
    <FormDialog
      title="Make it an example"
      description={`This saves a new version of ${name}. Every later call shows the example to the model, so take out anything personal.`}
      action="Save a new version"
      write={{ isPending: check.isPending || save.isPending, error: check.error ?? save.error ?? entry.error }}
      disabled={!newest || loading || [input, output].some((side) => !side.text || valueProblem(side))}
      onSubmit={submit}
      onClose={close}
    >
      {newest && live && live !== newest && (
        <Notice>
          It builds on the newest active version, v{newest.version}. The live one is v{live.version}.
        </Notice>
      )}
      <ValueField label="Input" value={input} onChange={(next) => change({ input: next })} />
      <ValueField label="Ideal answer" schema={schema} value={output} onChange={(next) => change({ output: next })} />
      <TextField label="Note" required value={note} onChange={(next) => change({ note: next })} />
    </FormDialog>
  );
}

function lastQuestion(messages: readonly Message[] = []): string {
  const content = messages.findLast(({ role }) => role === 'user')?.content ?? '';
  return typeof content === 'string'
    ? content
    : content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}
