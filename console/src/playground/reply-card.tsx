import { CircleStop, X } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import {
  ApiError,
  liveVersion,
  numberedVersion,
  type PromptContent,
  type PromptDraft,
  type PromptEntry,
  type RunRequest,
} from '../api/index.js';
import { Answer, Attempts, Repairs, ToolCalls } from '../transcript/index.js';
import { TrialError, type TrialState } from '../trial/index.js';
import { Badge, Facts, IconButton, OutcomeBadge, SelectField } from '../ui/index.js';
import { dollars, duration, whole } from '../wording/index.js';
import { type Reply, useReply } from './use-reply.js';

interface Props {
  entry: PromptEntry;
  state: TrialState;
  round: number;
  /** One of these two is what it runs. */
  draft?: PromptDraft;
  version?: number;
  /** The versions that other cards show. */
  others?: number[];
  focused?: boolean;
  /** Another version was chosen, or none. */
  onPick?(version?: number): void;
}

export function ReplyCard({ entry, state, round, draft, version, others, focused, onPick }: Props): ReactNode {
  const call = useMemo<RunRequest>(
    () => ({ ...state.call, ...(version ? { prompt: { id: entry.name, version } } : { draft }) }),
    [state.call, entry.name, version, draft],
  );
  const { reply, stop } = useReply(`${entry.name}@${version ?? 'draft'}`, call, round);
  const outdated = useMemo(
    () => reply?.call && JSON.stringify(reply.call) !== JSON.stringify(call),
    [reply?.call, call],
  );
  const live = liveVersion(entry);
  const options = entry.versions
    .filter((it) => it.active && !others?.includes(it.version))
    .map((it) => [String(it.version), `Version ${it.version}${it === live ? ' (live)' : ''}`] as const);
  const run = reply?.run;
  const prompt = version ? numberedVersion(entry, version) : (draft as PromptContent | undefined);

  return (
    <section className="card reply" aria-label={version ? `Reply of version ${version}` : 'Reply of your draft'}>
      <div className="card-head">
        {onPick ? (
          <SelectField
            bare
            autoFocus={focused}
            label="Version"
            value={version}
            options={options.reverse()}
            onChange={(next) => onPick(Number(next))}
          />
        ) : (
          <h3>Your draft</h3>
        )}
        <span className="grow" />
        <span role="status">
          {reply && (outdated ? <Badge tone="warn">Changed since this ran</Badge> : <Progress {...reply} />)}
        </span>
        {reply?.state === 'running' && <IconButton label="Stop" icon={CircleStop} onClick={stop} />}
        {onPick && <IconButton label={`Remove version ${version}`} icon={X} onClick={() => onPick()} />}
      </div>
      <div className="card-body stack">
        {reply ? (
          <ReplyBody reply={reply} state={state} prompt={prompt} />
        ) : (
          <p className="faint">Press Run to see the reply.</p>
        )}
      </div>
      {run && (
        <Facts
          layout="inline"
          facts={[
            ['Time', duration(run.latencyMs)],
            ['Tokens', `${whole(run.usage.inputTokens)} in, ${whole(run.usage.outputTokens)} out`],
            ['Cost', run.cost !== null && dollars(run.cost)],
            ['Model', run.model],
          ]}
        />
      )}
    </section>
  );
}

function Progress({ state, run, error, reasks }: Reply): ReactNode {
  if (run || error) return <OutcomeBadge outcome={run?.outcome ?? 'failed'} />;
  if (state === 'stopped') return <Badge>Stopped</Badge>;
  return (
    <Badge dot tone="accent">
      {reasks > 0 ? 'Asking again…' : 'Writing…'}
    </Badge>
  );
}

function ReplyBody({
  reply: { run, error, text, partial },
  state,
  prompt,
}: {
  reply: Reply;
  state: TrialState;
  prompt?: PromptContent;
}): ReactNode {
  if (!run && !error) return <Answer value={partial ?? text} />;
  const attempts = run?.attempts ?? (error instanceof ApiError && error.facts.attempts ? error.facts.attempts : []);
  return (
    <>
      {error && <TrialError error={error} state={state} prompt={prompt} />}
      {run &&
        (run.toolCalls.length > 0 ? <ToolCalls calls={run.toolCalls} /> : <Answer value={run.json ?? run.text} />)}
      {run && <Repairs repairs={run.repairs} />}
      {run?.outcome !== 'clean' && attempts.length > 0 && (
        <details>
          <summary>What the model wrote</summary>
          <Attempts attempts={attempts} />
        </details>
      )}
    </>
  );
}
