import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { type Run, type RunEvent, type RunRequest, streamRun } from '../api/index.js';

export interface Reply {
  /** What was run. */
  call: RunRequest;
  state: 'running' | 'done' | 'stopped';
  text: string;
  partial?: unknown;
  reasks: number;
  run?: Run<unknown>;
  error?: Error;
}

/** The last reply of each draft and version, for coming back from another tab of the console. */
const lastReplies = new Map<string, Reply>();

/** Runs the call each time `round` goes up. `subject` names the draft or version, and must not change. */
export function useReply(subject: string, call: RunRequest, round: number): { reply?: Reply; stop(): void } {
  const [reply, setReply] = useState(lastReplies.get(subject));
  const running = useRef<AbortController>(null);
  const [firstRound] = useState(round);

  const start = useEffectEvent(() => {
    running.current = new AbortController();
    const { signal } = running.current;
    const update = (change: (now: Reply) => Partial<Reply>): void => {
      if (!signal.aborted) setReply((now) => now && { ...now, ...change(now) });
    };
    setReply({ call, state: 'running', text: '', reasks: 0 });
    streamRun(call, { signal, onEvent: (event) => update((now) => advance(now, event)) }).then(
      (run) => update(() => ({ state: 'done', run })),
      (error) => update(() => ({ state: 'done', error })),
    );
  });
  useEffect(() => {
    if (round > firstRound) start();
    return () => running.current?.abort();
  }, [round, firstRound]);

  useEffect(() => {
    if (reply) lastReplies.set(subject, reply.state === 'running' ? { ...reply, state: 'stopped' } : reply);
  }, [subject, reply]);

  const stop = (): void => {
    running.current?.abort();
    setReply((now) => now && { ...now, state: 'stopped' });
  };
  return { reply, stop };
}

function advance({ text, reasks }: Reply, event: RunEvent<unknown>): Partial<Reply> {
  if (event.type === 'text') return { text: text + event.text };
  if (event.type === 'partial') return { partial: event.partial };
  return event.type === 'reask' ? { text: '', partial: undefined, reasks: reasks + 1 } : {};
}
