import type { ReactNode } from 'react';
import { inConsoleWords, type StoredRun, useRead } from '../api/index.js';
import { Answer, Attempts, Messages, Repairs } from '../transcript/index.js';
import { Loaded, Notice, Section } from '../ui/index.js';
import { REVIEW_REASONS, timeAgo } from '../wording/index.js';

/** What went in, what came out, and all that happened between. */
export function RunStory({ run }: { run: StoredRun }): ReactNode {
  const { content, review } = run;
  const sent = useRead(
    'GET /runs/messages',
    { id: run.id },
    { enabled: Boolean(content && run.prompt), staleTime: Infinity },
  );
  const unsupported = [...new Set(content?.ungrounded?.map(({ text }) => text))];
  const card = (value: unknown, marks?: string[]): ReactNode => (
    <div className="card card-body">
      <Answer value={value} marks={marks} />
    </div>
  );

  return (
    <>
      <div className="stack tight">
        {review?.state === 'pending' && (
          <Notice tone="warn" title="Waiting for review">
            {run.reviewReasons.map((reason) => REVIEW_REASONS[reason]).join(' · ')}
          </Notice>
        )}
        {review?.reviewedAt && (
          <Notice tone="good" title={`${review.actor} ${review.state} this ${timeAgo(review.reviewedAt)}`}>
            {review.note}
          </Notice>
        )}
        {run.error && (
          <Notice tone="bad" title="This run gave no answer">
            {inConsoleWords(run.error.message)}
          </Notice>
        )}
        {!content && (
          <Notice>The application records only measurements, so the input and the answer are not here.</Notice>
        )}
        {run.altered.length > 0 && <Notice>Some of this run’s text was shortened or cleaned to be stored.</Notice>}
      </div>
      {content?.input !== undefined && <Section title="Input">{card(content.input)}</Section>}
      {content?.messages && (
        <Section title="Input">
          <Messages messages={content.messages} />
        </Section>
      )}
      {content && Object.keys(content.variables).length > 0 && (
        <Section title="Variables">{card(content.variables)}</Section>
      )}
      {content?.output !== undefined && (
        <Section
          title="Answer"
          hint={
            unsupported.length > 0 && 'The highlighted details appear nowhere in what the model was given. Check them.'
          }
        >
          {card(content.output, unsupported)}
          <Repairs repairs={run.repairs} />
        </Section>
      )}
      {review?.correction !== undefined && <Section title="Corrected answer">{card(review.correction)}</Section>}
      {content?.attempts?.length ? (
        <Section title="What the model wrote">
          <Attempts attempts={content.attempts} />
        </Section>
      ) : null}
      {sent.isEnabled && (
        <Section title="What the model received">
          {sent.error ? (
            <Notice>{sent.error.message}</Notice>
          ) : (
            <Loaded query={sent}>{({ messages }) => <Messages messages={messages} />}</Loaded>
          )}
        </Section>
      )}
    </>
  );
}
