import { AbortedError, CuecardError } from '../core/index.js';
import type { EvalCall, EvalRow } from '../store/index.js';
import { type AnswerBook, failure } from './answer-book.js';
import { differenceOf } from './compare.js';
import type { Contestant, Question } from './contestant.js';
import type { Row } from './dataset.js';
import { EvalStoppedError } from './errors.js';
import type { Settings } from './options.js';
import type { Scoring } from './scoring.js';
import { mean } from './summarise.js';

interface Trial {
  row: Row;
  contestant: Contestant;
  question: Question | CuecardError;
}

export interface Contest {
  rows: readonly Row[];
  contestants: readonly Contestant[];
  scoring: Scoring;
  book: AnswerBook;
  settings: Settings;
}

/** Makes and scores every call. Versions take turns on each row, so that a provider's bad minute hits them alike. */
export async function runTrials({ rows, contestants, scoring, book, settings }: Contest): Promise<EvalRow[]> {
  const { repeats, concurrency, fresh, signal, onProgress } = settings;
  const trials = listTrials(rows, contestants, repeats);
  if (!fresh)
    await book.recall(trials.flatMap(({ question }) => (question instanceof CuecardError ? [] : question.key)));

  async function attempt({ row, contestant, question }: Trial): Promise<EvalCall> {
    if (signal?.aborted) throw new AbortedError(signal.reason);
    if (question instanceof CuecardError) return { ...failure(question), score: 0 };
    const answer = await book.ask(question);
    if (answer.error) return { ...answer, score: 0 };
    return { ...answer, ...(await scoring.score({ contestant, row, output: answer.output, key: question.key })) };
  }

  const calls = new Array<EvalCall>(trials.length);
  const progress = { done: 0, total: trials.length, failed: 0 };
  const queue = trials.entries();
  const faults: unknown[] = [];
  // After a fault no call starts, but those in flight finish: they are paid for, so they are kept.
  async function work(): Promise<void> {
    for (const [index, trial] of queue) {
      if (faults.length > 0) return;
      const call = await attempt(trial);
      calls[index] = call;
      progress.done += 1;
      if (call.error) progress.failed += 1;
      onProgress?.({ ...progress });
    }
  }
  onProgress?.({ ...progress });
  await Promise.all(Array.from({ length: concurrency }, () => work().catch((fault) => faults.push(fault))));
  const fault = faults[0] ?? book.unanswerable;
  if (fault) throw new EvalStoppedError(fault, progress);

  return rows.map(({ setup: _, ...row }, index) => {
    const results = contestants.map((_, at) => {
      const start = (index * contestants.length + at) * repeats;
      const repeated = calls.slice(start, start + repeats);
      return { score: mean(repeated.map(({ score }) => score)), calls: repeated };
    });
    const flipped = results.some(({ score }) => differenceOf(score, results[0]?.score ?? 0) !== 0);
    return { ...row, flipped, results };
  });
}

/** Repeats, equal rows and equal versions ask the same question, and are numbered so that each gets its own answer. */
function listTrials(rows: readonly Row[], contestants: readonly Contestant[], repeats: number): Trial[] {
  const asked = new Map<string, number>();
  const numbered = (question: Question | CuecardError): Question | CuecardError => {
    if (question instanceof CuecardError) return question;
    const earlier = asked.get(question.key) ?? 0;
    asked.set(question.key, earlier + 1);
    return earlier === 0 ? question : { ...question, key: `${question.key}.${earlier}` };
  };
  return rows.flatMap((row, index) =>
    contestants.flatMap((contestant) =>
      Array.from({ length: repeats }, () => ({
        row,
        contestant,
        question: numbered(contestant.questions[index] as Question),
      })),
    ),
  );
}
