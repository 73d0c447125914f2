// `capture` and `redact` also cover what is stored beside runs: comments, reviews, jobs' results and datasets.
import { InputError, type Message, textOf } from '../core/index.js';
import { defined, isRecord, own } from '../data/index.js';
import { type Capture, type FeedbackRecord, MAX_COMMENT } from '../record/index.js';
import type { JobResult, NewDatasetRow, StoreHandlers } from '../store/index.js';

export function checkComment(comment: unknown): string | undefined {
  if (comment === undefined || (typeof comment === 'string' && comment.length <= MAX_COMMENT)) return comment;
  throw new InputError(`Feedback's \`comment\` must be text of at most ${MAX_COMMENT} characters.`);
}

/** The same feedback or score, with what may be kept of its comment. */
export function withCapturedComment<Scored extends Pick<FeedbackRecord, 'comment'>>(
  scored: Scored,
  capture: Capture,
): Scored {
  const comment = scored?.comment;
  return typeof comment !== 'string'
    ? scored
    : { ...scored, comment: capture.parts([{ comment }])?.[0].comment.slice(0, MAX_COMMENT) };
}

/** A person cannot judge answers of which something is hidden, so such a pair is skipped. */
function withCapturedPair(result: JobResult, capture: Capture): JobResult {
  const answers = result.pair?.outputs?.map((output) => ({ output }));
  if (!answers || capture.parts(answers) === answers) return result;
  const reason = capture.keeps === 'none' ? 'content_not_kept' : 'challenger_redacted';
  return { ...result, outcome: 'skipped', reason, pair: undefined };
}

export function capturedQueues(queues: StoreHandlers['queues'], capture: Capture): StoreHandlers['queues'] {
  return {
    ...queues,
    finish({ result, ...job }) {
      const score = result.score && withCapturedComment(result.score, capture);
      return queues.finish({ ...job, result: withCapturedPair({ ...result, score }, capture) });
    },
  };
}

type Review = StoreHandlers['runs']['review'];

/** Redacts a correction as the output that it stands for, and its note with it. */
export function capturedReview(review: Review, capture: Capture): Review {
  // `capture: 'metrics'` limits what calls record, not what a reviewer writes.
  if (capture.keeps !== 'redacted') return review;
  return async (input) => {
    const { correction, note } = input;
    const [kept] = capture.parts([{ output: correction, note }]) ?? [];
    if (!kept) throw new InputError('The review was not stored, because the `redact` hook threw.');
    const redacted = { ...input, correction: kept.output, note: kept.note };
    return review(redacted).catch((error: unknown) => {
      if (!(error instanceof InputError) || !isRecord(correction) || kept.output === correction) throw error;
      // A redacted field may no longer fit the schema, and a correction may leave fields out.
      const intact = Object.entries(correction).filter(([key, value]) => own(kept.output, key) === value);
      return review({ ...redacted, correction: Object.fromEntries(intact) });
    });
  };
}

/** Stores datasets under the limits that `capture` and `redact` put on runs. */
export function capturedDatasets(datasets: StoreHandlers['datasets'], capture: Capture): StoreHandlers['datasets'] {
  if (capture.keeps === 'all') return datasets;
  return {
    ...datasets,
    async addRows(input) {
      if (capture.keeps === 'none') {
        throw new InputError("A dataset is made of content, and with `capture: 'metrics'` none is stored.");
      }
      return datasets.addRows({ ...input, rows: input.rows.map((row) => redactRow(row, capture)) });
    },
  };
}

/** The hook sees each part at the path that it has in a run. */
function redactRow(row: NewDatasetRow, capture: Capture): NewDatasetRow {
  const { input, variables, expected, output, setup, expectedCalls } = row;
  const { history, instructions } = setup ?? {};
  const messages = Array.isArray(input) && input.some((item) => own(item, 'role')) ? (input as Message[]) : undefined;
  const call = { ...(messages ? { messages } : { input }), variables, history, instructions };
  const turns = setup ? [...(history ?? []), ...(messages ?? [])] : [];
  const kept = capture.parts([
    { ...call, expected, output, attempts: { toolCalls: expectedCalls } },
    // What it hides in these is masked in the row.
    { output: expected },
    { input: turns.filter(({ role }) => role === 'user').map(textOf) },
    { output: turns.filter(({ role }) => role === 'assistant').map(textOf) },
  ])?.[0];
  if (!kept) throw new InputError('No row was added, because the `redact` hook threw.');
  return defined({
    ...row,
    input: 'messages' in kept ? kept.messages : kept.input,
    variables: kept.variables,
    expected: kept.expected,
    output: kept.output,
    expectedCalls: kept.attempts.toolCalls,
    setup: setup && { ...setup, history: kept.history, instructions: kept.instructions },
  });
}
