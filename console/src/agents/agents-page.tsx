import { Bot, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { hasStatus, pathTo, useIsAdmin, usePages, useRead } from '../api/index.js';
import { useView } from '../browser/index.js';
import { useScope } from '../scope/index.js';
import { Badge, Empty, LinkButton, Loaded, Notice, Page, ShowMore } from '../ui/index.js';
import { AgentFacts } from './agent-facts.js';
import { Resolution } from './resolution.js';

export function AgentsPage(): ReactNode {
  const [view] = useView();
  const { environment: label } = useScope();
  const isAdmin = useIsAdmin();
  const list = usePages('GET /agents', { label, limit: 200 });
  const own = new Set(list.pages[0]?.own);
  const id = view.id ?? list.data?.[0]?.id ?? '';
  const chosen = useRead('GET /agents/get', { id, label }, { enabled: id !== '' });
  const create = isAdmin && (
    <LinkButton variant="primary" icon={Plus} to="/agents/edit">
      New agent
    </LinkButton>
  );
  return (
    <Page title="Agents" actions={create}>
      <Loaded query={list}>
        {(agents) =>
          agents.length === 0 ? (
            <Empty icon={Bot} title="No agents are stored" action={create}>
              An agent says what a job is, and what shape its answer has.{' '}
              {isAdmin ? 'Make one' : 'An admin can make one'} here, or a developer can store them with{' '}
              <code>cuecard push</code>. Those that live only in code are not listed.
            </Empty>
          ) : (
            <div className="panes list-first">
              <nav className="picks side" aria-label="Agents">
                {agents.map((agent) => (
                  <Link
                    key={agent.id}
                    className="pick row-link"
                    aria-current={agent.id === id}
                    to={pathTo('/agents', { id: agent.id })}
                  >
                    <span className="row">
                      <strong className="clip grow">{agent.name}</strong>
                      {own.has(agent.id) && <Badge tone="accent">{label}</Badge>}
                    </span>
                    <span className="hint clip">{agent.description ?? agent.id}</span>
                  </Link>
                ))}
                <ShowMore list={list} />
              </nav>
              <div className="pad stack loose">
                {hasStatus(chosen.error, 404) ? (
                  <Notice title={`There is no agent “${id}” in ${label}`}>
                    It was removed, is another environment’s, or lives only in an application’s code.
                  </Notice>
                ) : (
                  <Loaded query={chosen}>
                    {(agent) => (
                      <>
                        <AgentFacts key={agent.id} agent={agent} isOwn={own.has(agent.id)} />
                        <Resolution key={`${label} ${agent.id}`} agent={agent} />
                      </>
                    )}
                  </Loaded>
                )}
              </div>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
