import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { pathTo, promptPath, type StoredRun, useRead } from '../api/index.js';
import { Facts, Loaded, OutcomeBadge, Page, Section } from '../ui/index.js';
import {
  decimal,
  dollars,
  duration,
  fullTime,
  percent,
  RESOLUTION_REASONS,
  sentence,
  whole,
} from '../wording/index.js';
import { RunActions } from './run-actions.js';
import { RunStory } from './run-story.js';
import { promptOf, storedNameOf } from './summary.js';

export function RunPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useRead('GET /runs/get', { id });
  const run = query.data;
  return (
    <Page
      title={`Run ${id.slice(-8)}`}
      trail={[['Runs', '/runs']]}
      status={run && <OutcomeBadge outcome={run.outcome} />}
      actions={run && <RunActions key={id} run={run} />}
    >
      <Loaded query={query}>
        {(found) => (
          <div className="panes facts-last">
            <div className="pad stack loose" tabIndex={0}>
              <RunStory run={found} />
            </div>
            <div className="side pad stack loose">
              <RunFacts run={found} />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function RunFacts({ run }: { run: StoredRun }): ReactNode {
  const { prompt, usage, rollout } = run;
  const name = storedNameOf(run);
  const link = (text: string | null, to: string): ReactNode =>
    text && (
      <Link className="link" to={to}>
        {text}
      </Link>
    );
  const feedback = Object.entries(run.feedback);
  return (
    <>
      <Section title="Call">
        <Facts
          facts={[
            ['When', fullTime(run.createdAt)],
            [
              'Prompt',
              name ? link(promptOf(run), promptPath(name, 'history', { to: prompt?.version })) : promptOf(run),
            ],
            ['Why this one', prompt && RESOLUTION_REASONS[prompt.reason]],
            [
              'Rollout',
              name && rollout && link(`Given version ${rollout.arm}`, promptPath(name, 'rollout', { id: rollout.id })),
            ],
            ['Agent', link(run.agentId, pathTo('/runs', { agent: run.agentId }))],
            ['Environment', link(run.environment, pathTo('/runs', { environment: run.environment }))],
            ['Tenant', link(run.tenant, pathTo('/runs', { tenant: run.tenant }))],
            ['Unit', link(run.unit, pathTo('/runs', { unit: run.unit }))],
            ['Session', link(run.sessionId, pathTo('/session', { id: run.sessionId }))],
            ['Source', sentence(run.source)],
            [
              'Id',
              <span key="id" className="mono">
                {run.id}
              </span>,
            ],
          ]}
        />
      </Section>
      <Section title="Model" hint={run.simulated && 'This reply was simulated.'}>
        <Facts
          facts={[
            ['Name', run.model],
            ['Failed first', run.fallbacks.join(', ') || undefined],
            ['Took', duration(run.latencyMs)],
            ['Tokens', `${whole(usage.inputTokens)} in, ${whole(usage.outputTokens)} out`],
            ['Cost', run.cost !== null && dollars(run.cost)],
            ['Confidence', run.confidence !== null && percent(run.confidence)],
          ]}
        />
      </Section>
      {Object.keys(run.tags).length > 0 && (
        <Section title="Tags">
          <Facts
            facts={Object.entries(run.tags).map(([tag, value]) => [
              tag,
              link(value, pathTo('/runs', { tag: `${tag}=${value}` })),
            ])}
          />
        </Section>
      )}
      {feedback.length > 0 && (
        <Section title="Feedback" hint="From 0 to 1. Higher is better.">
          <Facts
            facts={feedback.map(([metric, value]) => [
              metric,
              <>
                {decimal(value)}
                {Object.hasOwn(run.comments, metric) && <p className="hint">{run.comments[metric]}</p>}
              </>,
            ])}
          />
        </Section>
      )}
    </>
  );
}
