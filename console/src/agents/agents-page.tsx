import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { pathTo, usePages, useRead } from '../api/index.js';
import { useView } from '../browser/index.js';
import { Empty, Loaded, Page, ShowMore } from '../ui/index.js';
import { Resolution } from './resolution.js';

export function AgentsPage(): ReactNode {
  const [view] = useView();
  const list = usePages('GET /agents', { limit: 200 });
  const id = view.id ?? list.data?.[0]?.id ?? '';
  const chosen = useRead('GET /agents/get', { id }, { enabled: id !== '' });
  return (
    <Page title="Agents">
      <Loaded query={list}>
        {(agents) =>
          agents.length === 0 ? (
            <Empty icon={Bot} title="No agents are stored">
              Agents that live only in an application’s code are not listed. A developer can store them with{' '}
              <code>cuecard push</code>.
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
                    <strong className="clip">{agent.name}</strong>
                    <span className="hint clip">{agent.description ?? agent.id}</span>
                  </Link>
                ))}
                <ShowMore list={list} />
              </nav>
              <div className="pad stack loose">
                <Loaded query={chosen}>{(agent) => <Resolution key={agent.id} agent={agent} />}</Loaded>
              </div>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
