import { keepPreviousData } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ApiError, type Explanation, promptPath, type StoredAgent, useRead } from '../api/index.js';
import { useView } from '../browser/index.js';
import { useScope } from '../scope/index.js';
import { Badge, BindingChips, Button, type Column, FilterField, Loaded, Notice, Section, Table } from '../ui/index.js';
import { RESOLUTION_REASONS, sentence } from '../wording/index.js';

const COLUMNS: Column<Explanation['candidates'][number]>[] = [
  { title: 'Prompt', cell: ({ name, version }) => `${name} v${version}` },
  { title: 'Bound to', minor: true, cell: ({ bind }) => <BindingChips bind={bind} /> },
  {
    title: 'Result',
    kind: 'lead',
    cell: ({ lost }) =>
      lost ? (
        <span className="muted">{sentence(lost)}.</span>
      ) : (
        <Badge dot tone="good">
          Wins
        </Badge>
      ),
  },
];

/** Which prompt an agent gets for a tenant, domain and framework, and why no other. */
export function Resolution({ agent }: { agent: StoredAgent }): ReactNode {
  const [{ domain, framework }, setView] = useView();
  const { environment, tenant } = useScope();
  const explained = useRead(
    'POST /explain',
    { agent: agent.id, environment, tenant, domain, framework },
    { placeholderData: keepPreviousData },
  );
  return (
    <Section
      title="Which prompt does it get?"
      hint={`For ${tenant ? `the tenant ${tenant}` : 'a call with no tenant'}. Left empty, the domain and framework are the agent’s own.`}
      actions={
        <>
          <FilterField label="Domain" value={domain} onChange={(text) => setView({ domain: text })} />
          <FilterField label="Framework" value={framework} onChange={(text) => setView({ framework: text })} />
        </>
      }
    >
      {explained.error ? (
        <Notice
          tone="bad"
          title={isAboutTheAgent(explained.error) ? 'Calls to this agent fail' : 'This could not be checked'}
          action={!isAboutTheAgent(explained.error) && <Button onClick={() => explained.refetch()}>Try again</Button>}
        >
          {explained.error.message}
        </Notice>
      ) : (
        <Loaded query={explained}>{(explanation) => <Outcome {...explanation} />}</Loaded>
      )}
    </Section>
  );
}

/** A failure of the network, the server or the sign-in says nothing of an agent's calls. */
function isAboutTheAgent(error: Error): boolean {
  return error instanceof ApiError && [400, 404, 409, 422].includes(error.status) && error.facts.code !== 'unreachable';
}

function Outcome({ prompt, rollout, candidates }: Explanation): ReactNode {
  const stored = candidates.filter(({ version }) => version > 0);
  const generic = prompt.reason === 'fallback';
  return (
    <>
      <div className="verdict" role="status" data-tone={generic ? 'warn' : 'good'}>
        <h2>{generic ? 'The generic prompt' : `${prompt.name}, version ${prompt.version}`}</h2>
        <p>
          {RESOLUTION_REASONS[prompt.reason]}. {rollout && 'A rollout gives some callers another version of it.'}
        </p>
      </div>
      {stored.length > 0 && (
        <Table framed label="Candidates" rows={stored} columns={COLUMNS} linkOf={({ name }) => promptPath(name)} />
      )}
    </>
  );
}
