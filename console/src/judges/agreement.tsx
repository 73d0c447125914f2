import { Equal, Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { pathTo, type StoredRun, type StoredScorer, usePages, useWrite } from '../api/index.js';
import { PRODUCTION } from '../scope/index.js';
import { Answer, Question } from '../transcript/index.js';
import { Badge, Button, Empty, Loaded, Section, ShowMore, Time, toast, toastError } from '../ui/index.js';
import { count, percent, type Tone, whole } from '../wording/index.js';

type Figures = NonNullable<StoredScorer['agreement']>;

const REVIEWS_AT_ONCE = 30;

/** Whether a judge can be trusted, and the way to find out. */
export function Agreement({ scorer, figures }: { scorer: StoredScorer; figures: Figures }): ReactNode {
  const { name, prompt, done } = scorer;
  const { approved, corrected, estimate, low, high, betterThanChance } = figures;
  const navigate = useNavigate();
  const ask = useWrite('POST /scorers/request-reviews', ({ runs }) => {
    toast(runs.length > 0 ? `${count(runs.length, 'run')} added to Review` : 'There are no more judged runs to review');
    if (runs.length > 0) navigate(pathTo('/review', { prompt, environment: PRODUCTION }));
  });
  const [headline, tone] = headlineOf(figures);
  return (
    <div className="verdict row" data-tone={tone}>
      <div className="verdict-text">
        <h2>{headline}</h2>
        <p>
          {estimate !== null &&
            `It agrees ${percent(estimate)} of the time, very likely between ${percent(low)} and ${percent(high)}. A coin would get 50%. `}
          Of its runs that were picked at random, reviewers approved {whole(approved)} and corrected {whole(corrected)}.
          {!betterThanChance &&
            ' It takes about 15 of each, or more, before a rollout releases a version on this score without asking.'}
        </p>
      </div>
      {done > 0 && (
        <Button
          icon={Inbox}
          busy={ask.isPending}
          onClick={() => ask.mutateAsync({ name, prompt, count: REVIEWS_AT_ONCE }).catch(toastError)}
        >
          Review a sample
        </Button>
      )}
    </div>
  );
}

function headlineOf({ estimate, high, betterThanChance }: Figures): [string, Tone] {
  if (betterThanChance) return ['This judge agrees with reviewers better than chance', 'good'];
  if (high !== null && high < 0.5) return ['This judge mostly contradicts reviewers', 'bad'];
  return [estimate === null ? 'Not yet checked against reviewers' : 'Not yet shown to agree with reviewers', 'neutral'];
}

export function Disagreements({ scorer: { name, prompt } }: { scorer: StoredScorer }): ReactNode {
  const list = usePages('GET /scorers/disagreements', { name, prompt, limit: 10 });
  return (
    <Section title="Where it disagrees with reviewers" hint="Its reasons show what the rubric should say more clearly.">
      <Loaded query={list}>
        {(runs) =>
          runs.length === 0 ? (
            <Empty framed icon={Equal} title="No disagreement so far">
              A run shows here when the judge fails it and a reviewer approves it, or the other way round.
            </Empty>
          ) : (
            runs.map((run) => <Disagreement key={run.id} run={run} name={name} />)
          )
        }
      </Loaded>
      <ShowMore list={list} />
    </Section>
  );
}

function Disagreement({ run, name }: { run: StoredRun; name: string }): ReactNode {
  const { id, content, review, feedback, comments, createdAt } = run;
  const isApproved = review?.state === 'approved';
  const score = feedback[name];
  return (
    <article className="card">
      <div className="card-head">
        <h3>
          <Link className="link" to={`/runs/${id}`}>
            Run {id.slice(-8)}
          </Link>
        </h3>
        <span className="hint">
          <Time at={createdAt} />
        </span>
      </div>
      {content && (
        <div className="message columns">
          <Question input={content.messages ?? content.input} variables={content.variables} />
          <Answer value={typeof content.output === 'object' ? content.output : { Answer: content.output ?? 'None' }} />
        </div>
      )}
      <div className="message columns">
        <div className="stack tight">
          <div className="row">
            <strong>The judge</strong>
            <Badge dot tone={isApproved ? 'bad' : 'good'}>
              {score === 1 ? 'Passed it' : score === 0 ? 'Failed it' : `Scored ${percent(score)}`}
            </Badge>
          </div>
          {Object.hasOwn(comments, name) && <Answer value={comments[name]} />}
        </div>
        <div className="stack tight">
          <div className="row">
            <strong>{review?.actor}</strong>
            <Badge dot tone={isApproved ? 'good' : 'bad'}>
              {isApproved ? 'Approved it' : 'Corrected it'}
            </Badge>
          </div>
          {review?.correction !== undefined && <Answer value={review.correction} />}
          {review?.note && <p className="hint">{review.note}</p>}
        </div>
      </div>
    </article>
  );
}
