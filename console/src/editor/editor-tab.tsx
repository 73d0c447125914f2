import { type ReactNode, useMemo } from 'react';
import { useOutletContext } from 'react-router';
import { liveVersion, type PromptEntry } from '../api/index.js';
import { useView } from '../browser/index.js';
import { TemplateEditor } from '../code/index.js';
import { leftBehind, startingVersion, useDraft } from '../draft/index.js';
import { Button, Notice, Segments } from '../ui/index.js';
import { ExamplesForm } from './examples-form.js';
import { PartialHelp, PartialUpdates } from './partials.js';
import { usePinning } from './pinning.js';
import { Preview } from './preview.js';
import { SchemaForm } from './schema-form.js';
import { SetupForm } from './setup-form.js';
import { VariablesForm } from './variables-form.js';

const PARTS = [
  { id: '', label: 'Template', Form: TemplateEditor },
  { id: 'examples', label: 'Examples', Form: ExamplesForm },
  { id: 'variables', label: 'Variables', Form: VariablesForm },
  { id: 'format', label: 'Output schema', Form: SchemaForm },
  { id: 'setup', label: 'Setup', Form: SetupForm },
] as const;

export function EditorTab(): ReactNode {
  const entry = useOutletContext<PromptEntry>();
  const draft = useDraft(entry);
  usePinning(entry, draft);
  const [view, setView] = useView();
  const { id, Form } = PARTS.find((part) => part.id === view.part) ?? PARTS[0];
  const live = liveVersion(entry);
  const retired = entry.versions.findLast(({ version, active }) => version >= draft.seen && !active);
  const left = useMemo(() => leftBehind(entry, startingVersion(entry)), [entry]);

  return (
    <div className="panes">
      <div className="editor-pane">
        <div className="toolbar">
          <Segments
            label="Part of the prompt"
            value={id}
            options={PARTS.map((part) => [part.id, part.label])}
            onChange={(part) => setView({ part })}
          />
        </div>
        <Form draft={draft} />
      </div>
      <div className="side pad stack">
        {retired && (
          <Notice tone={retired.version === draft.seen ? 'warn' : undefined}>
            Version {retired.version} is inactive. Your draft builds on{' '}
            {retired.version === draft.seen ? 'it' : `version ${draft.seen}`}.
          </Notice>
        )}
        {live && live.version !== draft.seen && !draft.unsaved && (
          <Notice action={<Button onClick={() => draft.restart(live)}>Start from v{live.version}</Button>}>
            You are editing {retired ? '' : 'the newest version, '}v{draft.seen}. The live one is v{live.version}.
          </Notice>
        )}
        {left && !draft.unsaved && (
          <Notice tone="warn" action={<Button onClick={() => draft.replace(left.form)}>Bring them in</Button>}>
            Version {draft.seen} is v{left.from.version} with other partials. It lacks the changes in v
            {left.skipped.version}.
          </Notice>
        )}
        <PartialUpdates draft={draft} />
        <Preview name={entry.name} draft={draft} />
        <PartialHelp name={entry.name} draft={draft} />
      </div>
    </div>
  );
}
