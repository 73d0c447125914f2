import { AbortedError, CuecardError } from '../core/index.js';
import { addKnown, unlessEmpty } from '../data/index.js';
import type { DataRow } from '../datasets/index.js';
import type { EvalAnswer, EvalCall, EvalRow, EvalScore } from '../store/index.js';
import { type AnswerCache, failure } from './answer-cache.js';
import { scoreUnder } from './checks.js';
import { differenceOf } from './compare.js';
import { type EvalSettings, EvalStoppedError } from './options.js';
import { isUnscored, meanOfScored } from './report.js';
import type { Scoring } from './scorer-types.js';
import type { PreparedCall, PreparedVersion } from './versions.js';

interface Task {
  row: DataRow;
  version: PreparedVersion;
  call: PreparedCall | CuecardError;
}

export interface EvalPlan {
  rows: readonly DataRow[];
  versions: readonly PreparedVersion[];
  scorers: (Scoring & { name?: string; minScore?: number })[];
  answers: Pick<AnswerCache, 'recall' | 'ask' | 'neverAnswered'>;
  settings: EvalSettings;
}

/** Makes and scores every call. Versions take turns on each row, so that a provider's bad minute hits them alike. */
export async function runCalls({ rows, versions, scorers, answers, settings }: EvalPlan): Promise<EvalRow[]> {
  const { repeats, concurrency, fresh, signal, onProgress } = settings;
  const names = scorers.flatMap(({ name }) => name ?? []);
  const tasks = listTasks(rows, versions, repeats);
  if (!fresh) await answers.recall(tasks.flatMap(({ call }) => (call instanceof CuecardError ? [] : call.key)));

  async function attempt({ row, version, call }: Task): Promise<EvalCall> {
    if (signal?.aborted) throw new AbortedError(signal.reason);
    if (call instanceof CuecardError)
      return withScores(
        failure(call),
        scorers.map(() => ({ score: 0 })),
      );
    const { answer, outage } = await answers.ask(call);
    const { output, calledTools, error } = answer;
    const scores: EvalScore[] = [];
    for (const scorer of scorers) {
      scores.push(
        error ? { score: outage ? null : 0 } : await scorer.score({ version, row, output, calledTools, key: call.key }),
      );
    }
    return withScores(answer, scores);
  }

  /** A call carries the first scorer's score, any judge's error and all judges' cost. */
  function withScores(answer: EvalAnswer, scores: EvalScore[]): EvalCall {
    const call = { ...answer, ...(scores[0] as EvalScore) };
    if (names.length === 0) return call;
    const costs = scores.map(({ judgeCost }) => judgeCost).filter((cost) => cost !== undefined);
    return {
      ...call,
      error: [answer, ...scores].find(({ error }) => error)?.error,
      judgeCost: costs.length > 0 ? costs.reduce(addKnown) : undefined,
      scores: Object.fromEntries(names.map((name, at) => [name, scores[at] as EvalScore])),
    };
  }

  const calls = new Array<EvalCall>(tasks.length);
  const progress = { done: 0, total: tasks.length, failed: 0 };
  const queue = tasks.entries();
  const faults: unknown[] = [];
  // After a fault no call starts, but those in flight finish: they are paid for, so they are kept.
  async function work(): Promise<void> {
    for (const [index, task] of queue) {
      if (faults.length > 0) return;
      const call = await attempt(task);
      calls[index] = call;
      progress.done += 1;
      if (call.error) progress.failed += 1;
      onProgress?.({ ...progress });
    }
  }
  onProgress?.({ ...progress });
  await Promise.all(Array.from({ length: concurrency }, () => work().catch((fault) => faults.push(fault))));
  const fault = faults[0] ?? answers.neverAnswered;
  if (fault) throw new EvalStoppedError(fault, progress);

  return rows.map(({ setup: _, expectedCalls: __, delimiter: ___, ...row }, index) => {
    const results = versions.map((_, at) => {
      const start = (index * versions.length + at) * repeats;
      return toResult(calls.slice(start, start + repeats), names);
    });
    return { ...row, flipped: isFlipped(results), results };
  });
}

/** The provider gave no reply, and its reason may lie with the request, the account or the provider itself. */
export function isTurnedAway({ error }: Pick<EvalAnswer, 'error'>): boolean {
  return ['model_rejected', 'model_reply_invalid', 'model_failed'].includes(error?.code ?? '');
}

/**
 * Takes the score of 0 from the calls in `results` that the provider turned away, as it would pass for a difference
 * between versions. If all of a row's calls were turned away, the row is at fault, and fails alike for all.
 */
export function excuseTurnedAway(row: EvalRow, results: readonly Result[] = row.results): void {
  if (row.results.every(({ calls }) => calls.every(isTurnedAway))) return;
  for (const result of results.filter(({ calls }) => calls.some(isTurnedAway))) {
    for (const call of result.calls.filter(isTurnedAway)) {
      for (const scored of [call, ...Object.values(call.scores ?? {})]) scored.score = null;
    }
    Object.assign(result, toResult(result.calls, Object.keys(result.scores ?? {})));
    row.flipped = isFlipped(row.results);
  }
}

/** Throws if some scorer has no score at all for a version. */
export function requireScores(rows: readonly EvalRow[], versions: readonly PreparedVersion[]): void {
  for (const [at, { ref }] of versions.entries()) {
    const results = rows.map((row) => row.results[at] as Result);
    const scores = results.map(scoresOf);
    if (scores[0]?.every((_, scorer) => scores.some((each) => each[scorer] !== null))) continue;
    const total = rows.flatMap((row) => row.results.flatMap(({ calls }) => calls)).length;
    const message = `No call of ${ref} has a score. ${results.flatMap(({ calls }) => calls).find(isUnscored)?.error?.message}`;
    throw new EvalStoppedError(new CuecardError(message, { code: 'judge_failed', fault: 'model' }), {
      done: total,
      total,
    });
  }
}

type Result = EvalRow['results'][number];

function toResult(calls: EvalCall[], names: readonly string[]): Result {
  const meanUnder = (name?: string): number | null => meanOfScored(calls.map((call) => scoreUnder(name, call).score));
  return {
    score: meanUnder(),
    scores: unlessEmpty(Object.fromEntries(names.map((name) => [name, meanUnder(name)]))),
    calls,
  };
}

function scoresOf({ score, scores }: Result): (number | null)[] {
  return scores ? Object.values(scores) : [score];
}

/** Whether any scorer gave a version another score than it gave the baseline. */
export function isFlipped(results: readonly Result[]): boolean {
  const [baseline = [], ...others] = results.map(scoresOf);
  const differs = (after: number | null, at: number): boolean =>
    after !== null && differenceOf(after, baseline[at] ?? after) !== 0;
  return others.some((scores) => scores.some(differs));
}

/** Repeats, equal rows and equal versions make the same call, and are numbered so that each gets its own answer. */
function listTasks(rows: readonly DataRow[], versions: readonly PreparedVersion[], repeats: number): Task[] {
  const asked = new Map<string, number>();
  const numbered = (call: PreparedCall | CuecardError): PreparedCall | CuecardError => {
    if (call instanceof CuecardError) return call;
    const earlier = asked.get(call.key) ?? 0;
    asked.set(call.key, earlier + 1);
    return earlier === 0 ? call : { ...call, key: `${call.key}.${earlier}` };
  };
  return rows.flatMap((row, index) =>
    versions.flatMap((version) =>
      Array.from({ length: repeats }, () => ({
        row,
        version,
        call: numbered(version.calls[index] as PreparedCall),
      })),
    ),
  );
}
