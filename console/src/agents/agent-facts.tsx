import { Pencil, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { pathTo, type StoredAgent, useIsAdmin } from '../api/index.js';
import { PRODUCTION, useScope } from '../scope/index.js';
import { Button, Facts, LinkButton, Notice, Section } from '../ui/index.js';
import { ChangeAgentDialog } from './change-dialog.js';

/** `isOwn`: an environment other than production has a definition of its own. */
export function AgentFacts({ agent, isOwn }: { agent: StoredAgent; isOwn: boolean }): ReactNode {
  const { environment } = useScope();
  const isAdmin = useIsAdmin();
  const navigate = useNavigate();
  const [removing, setRemoving] = useState<StoredAgent>();
  const inProduction = environment === PRODUCTION;
  const fields = agent.output && (Object.keys(agent.output.properties ?? {}).join(', ') || 'Its own JSON Schema');
  return (
    <Section
      title={agent.name}
      hint={agent.description}
      actions={
        <>
          <LinkButton to={pathTo('/runs', { agent: agent.id })}>See its runs</LinkButton>
          {isAdmin && (inProduction || isOwn) && (
            <Button icon={Trash2} onClick={() => setRemoving(agent)}>
              Remove
            </Button>
          )}
          {isAdmin && (
            <LinkButton icon={Pencil} to={pathTo('/agents/edit', { id: agent.id })}>
              Edit
            </LinkButton>
          )}
        </>
      }
    >
      {agent.problem && (
        <Notice tone="bad" title="Its output schema cannot be read">
          {agent.problem.message}
        </Notice>
      )}
      <Facts
        facts={[
          ['Id', agent.id],
          ['Definition', !inProduction && (isOwn ? `Only for ${environment}` : 'The same as in production')],
          ['Type', agent.type],
          ['Domain', agent.domain],
          ['Framework', agent.framework],
          ['Model', Array.isArray(agent.model) ? agent.model.join(', ') : agent.model],
          ['Default prompt', agent.defaultPromptTemplateId],
          ['Output schema', fields],
        ]}
      />
      {!isAdmin && <p className="hint">A change to an agent is live at once, so only an admin can make one.</p>}
      {removing && (
        <ChangeAgentDialog
          id={removing.id}
          before={removing}
          onDone={() => navigate('/agents')}
          onClose={() => setRemoving(undefined)}
        />
      )}
    </Section>
  );
}
