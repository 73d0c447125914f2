import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { inConsoleWords, pathTo, type SessionStep, usePages } from '../api/index.js';
import { useView } from '../browser/index.js';
import { promptOf } from '../runs/index.js';
import { Answer, Messages } from '../transcript/index.js';
import { Badge, Facts, LinkButton, Loaded, Notice, OutcomeBadge, Page, Section, ShowMore, Time } from '../ui/index.js';
import { decimal, dollars, duration, whole } from '../wording/index.js';

export function SessionPage(): ReactNode {
  const [{ id = '' }] = useView();
  const list = usePages('GET /runs/session', { id });
  const total = list.pages[0]?.total;
  return (
    <Page
      title={`Session ${id}`}
      trail={[['Runs', '/runs']]}
      actions={<LinkButton to={pathTo('/runs', { session: id, source: 'all' })}>List its runs</LinkButton>}
    >
      <Loaded query={list}>
        {(steps) => (
          <div className="pad measure stack loose">
            {total && (
              <Facts
                layout="inline"
                facts={[
                  ['Runs', whole(total.runs)],
                  ['Cost', total.cost !== null && dollars(total.cost)],
                  ['Unpriced runs', total.unpriced > 0 && whole(total.unpriced)],
                ]}
              />
            )}
            {steps.map((step) => (
              <Step key={step.run.id} {...step} />
            ))}
            <ShowMore list={list} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Step({ run, turns, variables }: SessionStep): ReactNode {
  const facts = [run.model, run.cost !== null && dollars(run.cost), duration(run.latencyMs)].filter(Boolean);
  return (
    <Section
      title={
        <Link className="link" to={`/runs/${run.id}`}>
          {[run.tags.node, run.agentId, promptOf(run)].filter(Boolean).join(' · ')}
        </Link>
      }
      hint={
        <>
          <Time at={run.createdAt} /> · {facts.join(' · ')}
        </>
      }
      actions={
        <>
          {run.outcome !== 'clean' && <OutcomeBadge outcome={run.outcome} />}
          {Object.entries(run.feedback).map(([metric, value]) => (
            <Badge key={metric} tone={value < 0.5 ? 'bad' : 'neutral'}>
              {metric} {decimal(value)}
            </Badge>
          ))}
        </>
      }
    >
      {Object.keys(variables).length > 0 && (
        <div className="card card-body">
          <Answer value={variables} />
        </div>
      )}
      {turns === null && <Notice>The application recorded only measurements of this run.</Notice>}
      {turns?.length ? <Messages messages={turns} /> : null}
      {run.error && (
        <Notice tone="warn" title="This run gave no answer">
          {inConsoleWords(run.error.message)}
        </Notice>
      )}
    </Section>
  );
}
