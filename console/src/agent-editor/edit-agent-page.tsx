import { Lock } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { ChangeAgentDialog } from '../agents/index.js';
import { hasStatus, pathTo, type StoredAgent, useIsAdmin, useMe, useRead } from '../api/index.js';
import { createShelf, useHotkeys, useShelved, useView } from '../browser/index.js';
import { TextDiff } from '../diff/index.js';
import { AnswerFormat } from '../editor/index.js';
import { PRODUCTION, useScope } from '../scope/index.js';
import {
  AreaField,
  Badge,
  Button,
  Empty,
  Loaded,
  Notice,
  Page,
  PromptField,
  Section,
  TextField,
  toast,
} from '../ui/index.js';
import {
  AGENT_FIELDS,
  type AgentField,
  type AgentForm,
  agentForm,
  changedFields,
  combined,
  editedAgent,
} from './agent-form.js';

interface AgentDraft {
  /** The definition that it builds on. Absent for a new agent. */
  seen?: StoredAgent;
  form: AgentForm;
}

const drafts = createShelf<AgentDraft>('localStorage', 'cuecard:agent:');
const TRAIL = [['Agents', '/agents']] as const;

export function EditAgentPage(): ReactNode {
  const [{ id = '' }] = useView();
  const { environment: label } = useScope();
  const draftKey = JSON.stringify([useMe().id, label, id]);
  const hasDraft = useShelved(drafts, draftKey) !== undefined;
  const isAdmin = useIsAdmin();
  const query = useRead('GET /agents/get', { id, label }, { enabled: id !== '' });
  const stored = hasStatus(query.error, 404) ? undefined : query.data;
  if (isAdmin && (!id || stored || (hasDraft && hasStatus(query.error, 404)))) {
    return <Workspace key={draftKey} draftKey={draftKey} stored={stored} />;
  }
  return (
    <Page title={id || 'New agent'} trail={TRAIL}>
      {isAdmin ? (
        <Loaded query={{ ...query, data: undefined }}>{() => null}</Loaded>
      ) : (
        <Empty icon={Lock} title="Only an admin can change agents">
          A change to an agent is live at once.
        </Empty>
      )}
    </Page>
  );
}

function Workspace({ draftKey, stored }: { draftKey: string; stored?: StoredAgent }): ReactNode {
  const { environment } = useScope();
  const navigate = useNavigate();
  const draft = useShelved(drafts, draftKey);
  const { seen, form } = draft ?? { seen: stored, form: agentForm(stored) };
  const [saving, setSaving] = useState<StoredAgent>();
  const [base, theirs] = [agentForm(seen), agentForm(stored)];
  const unsaved = changedFields(base, form).length > 0;
  const overtaken = JSON.stringify(seen) !== JSON.stringify(stored);
  const clashes = changedFields(base, theirs).filter((key) => ![base[key], theirs[key]].includes(form[key]));

  const edit = (change: Partial<AgentForm>, announcement?: string): void => {
    drafts.set(draftKey, { seen, form: { ...form, ...change } });
    if (announcement) toast(announcement, () => restore(Object.keys(change) as AgentField[]));
  };
  const restore = (keys: AgentField[]): void => {
    const now = drafts.get(draftKey);
    if (now)
      drafts.set(draftKey, {
        ...now,
        form: { ...now.form, ...Object.fromEntries(keys.map((key) => [key, form[key]])) },
      });
  };
  const discard = (): void => {
    drafts.set(draftKey, undefined);
    toast('Your changes are discarded', () => drafts.set(draftKey, draft));
  };
  const catchUp = (): void =>
    drafts.set(draftKey, { seen: stored, form: stored ? combined(base, { mine: form, theirs }) : form });

  const agent = tryEditedAgent(seen, form);
  const ready = agent?.name && !overtaken && (unsaved || seen?.problem) ? agent : undefined;
  useHotkeys({ 'mod+s': () => setSaving(ready) });

  return (
    <Page
      title={seen?.name ?? 'New agent'}
      trail={TRAIL}
      status={unsaved && <Badge tone="warn">Unsaved changes</Badge>}
      actions={
        <>
          {unsaved && (
            <Button variant="quiet" onClick={discard}>
              Discard
            </Button>
          )}
          <Button variant={ready ? 'primary' : 'plain'} disabled={!ready} onClick={() => setSaving(ready)}>
            Save…
          </Button>
        </>
      }
    >
      <div className="banners stack tight">
        {overtaken && (
          <Notice
            tone="warn"
            title={`This agent was ${stored ? 'changed' : 'removed'} while you were editing it`}
            action={<Button onClick={catchUp}>{stored ? 'Bring in their changes' : 'Make it again'}</Button>}
          >
            What you typed is safe.{' '}
            {stored &&
              clashes.length > 0 &&
              `You both changed ${clashes.map((key) => AGENT_FIELDS[key]).join(', ')}, where yours will stay.`}
          </Notice>
        )}
        {overtaken && stored && <FieldChanges from={base} to={theirs} />}
        {!agent && <Notice tone="bad">The output schema is not valid JSON.</Notice>}
        {seen?.problem && (
          <Notice tone="warn">Its stored output schema cannot be read. Saving replaces it with the one here.</Notice>
        )}
        {drafts.isVolatile(draftKey) && (
          <Notice tone="warn">This browser has no room to keep your changes. Save them before you leave.</Notice>
        )}
        {environment !== PRODUCTION && (
          <Notice>This saves a definition for {environment} alone. Production stays as it is.</Notice>
        )}
      </div>
      <div className="panes">
        <AgentFields form={form} isNew={!seen} edit={edit} />
        <div className="side">
          <AnswerFormat
            hint="It comes before the schema of any prompt that the agent gets."
            value={form.output}
            onChange={(output, announcement) => edit({ output }, announcement)}
          />
        </div>
      </div>
      {saving && (
        <ChangeAgentDialog
          id={saving.id}
          before={seen}
          after={saving}
          onClose={() => setSaving(undefined)}
          onDone={() => {
            drafts.set(draftKey, undefined);
            navigate(pathTo('/agents', { id: saving.id }));
          }}
        >
          <FieldChanges from={base} to={agentForm(saving)} />
        </ChangeAgentDialog>
      )}
    </Page>
  );
}

function tryEditedAgent(seen: StoredAgent | undefined, form: AgentForm): StoredAgent | undefined {
  try {
    return editedAgent(seen, form);
  } catch {
    return undefined;
  }
}

interface FieldsProps {
  form: AgentForm;
  isNew: boolean;
  edit(change: Partial<AgentForm>): void;
}

function AgentFields({ form, isNew, edit }: FieldsProps): ReactNode {
  const field = (key: AgentField) => ({
    label: AGENT_FIELDS[key],
    value: form[key],
    onChange: (text: string) => edit({ [key]: text }),
  });
  return (
    <div className="pad stack loose">
      <div className="columns pairs">
        <TextField {...field('name')} required placeholder="Reply grader" />
        <TextField
          {...field('id')}
          readOnly={!isNew}
          placeholder={form.name.trim() || 'reply-grader'}
          hint="Applications call it by this, so it never changes."
        />
      </div>
      <AreaField
        {...field('description')}
        hint="Its job. The generic prompt is built from this, when no other matches."
      />
      <Section
        title="Which prompt it gets"
        hint="Its default prompt, or else the one whose binding matches it most closely."
      >
        <div className="columns triples">
          <TextField {...field('type')} placeholder="None" />
          <TextField {...field('domain')} placeholder="None" />
          <TextField {...field('framework')} placeholder="None" />
        </div>
        <PromptField {...field('defaultPromptTemplateId')} placeholder="None" />
      </Section>
      <TextField
        {...field('model')}
        placeholder="provider/model"
        hint="It comes before the prompt’s model. Fallbacks follow, after commas."
      />
    </div>
  );
}

function FieldChanges({ from, to }: Record<'from' | 'to', AgentForm>): ReactNode {
  return changedFields(from, to).map((key) => (
    <div key={key} className="card">
      <h3 className="card-head">{AGENT_FIELDS[key]}</h3>
      <TextDiff before={from[key]} after={to[key]} />
    </div>
  ));
}
