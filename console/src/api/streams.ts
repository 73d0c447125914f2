import { EventSourceParserStream } from 'eventsource-parser/stream';
import { ApiError, send, UNREACHABLE } from './client.js';
import type {
  EvalReport,
  EvalRequest,
  ImproveProgress,
  ImproveRequest,
  ImproveResult,
  Route,
  Run,
  RunEvent,
  RunRequest,
} from './types.js';

interface Listener<Event> {
  signal: AbortSignal;
  onEvent(event: Event): void;
}

/** Runs a call in the playground, which enters no statistics. */
export async function streamRun(call: RunRequest, listener: Listener<RunEvent<unknown>>): Promise<Run<unknown>> {
  const done: { run: Run<unknown> } = await follow('POST /run/stream', { ...call, source: 'playground' }, listener);
  return done.run;
}

export async function streamEval(
  asked: EvalRequest,
  listener: Listener<{ done: number; total: number }>,
): Promise<EvalReport> {
  const done: { report: EvalReport } = await follow('POST /evals/run/stream', asked, listener);
  return done.report;
}

export async function streamImprove(
  asked: ImproveRequest,
  listener: Listener<{ type: 'plan' } | ({ type: 'progress' } & ImproveProgress)>,
): Promise<ImproveResult> {
  const done: { result: ImproveResult } = await follow('POST /improve/run/stream', asked, listener);
  return done.result;
}

/** Passes each event on, and gives the last: `done`. An `error` event, or a stream that just stops, throws. */
async function follow<Event, Done>(route: Route, input: object, { signal, onEvent }: Listener<Event>): Promise<Done> {
  const { body, status } = await send(route, input, signal);
  const frames = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  for (;;) {
    const next = await frames?.read().catch(() => undefined);
    if (!next?.value) throw new ApiError(0, UNREACHABLE);
    const frame = JSON.parse(next.value.data);
    if (frame.type === 'error') throw new ApiError(status, frame.error);
    if (frame.type === 'done') return frame;
    onEvent(frame);
  }
}
