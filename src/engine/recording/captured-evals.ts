import { isDeepStrictEqual } from 'node:util';
import type { RunRecord } from '../../agent/index.js';
import type { Capture } from '../../record/index.js';
import type { EvalAnswer, EvalCall, EvalRow, EvalScore, EvalVersion, StoreHandlers } from '../../store/index.js';

/** Stores evals under the limits that `capture` and `redact` put on runs. */
export function capturedEvals(evals: StoreHandlers['evals'], capture: Capture): StoreHandlers['evals'] {
  /** What a run with this content and error would keep of them. */
  function limit<Content extends object>(
    content: Content,
    error?: EvalAnswer['error'],
  ): { content: Content | null; error: EvalAnswer['error'] } {
    const kept = capture({ content, repairs: [], error: error ?? null } as unknown as RunRecord);
    return { content: kept.content as Content | null, error: kept.error ?? undefined };
  }

  function limitScore<Score extends EvalScore & Pick<EvalAnswer, 'output'>>({
    output,
    reason,
    differs,
    error,
    ...figures
  }: Score): Score {
    const kept = limit({ output, reason, differs }, error);
    return { ...figures, ...kept.content, error: kept.error } as Score;
  }

  function limitCall({ scores, ...call }: EvalCall): EvalCall {
    const limited = scores && Object.entries(scores).map(([name, score]) => [name, limitScore(score)]);
    return { ...limitScore(call), scores: limited && Object.fromEntries(limited) };
  }

  function limitRow({ input, variables, expected, results, ...facts }: EvalRow): EvalRow {
    return {
      ...facts,
      variables: {},
      ...limit({ input, variables, expected }).content,
      results: results.map(({ calls, ...scores }) => ({ ...scores, calls: calls.map(limitCall) })),
    };
  }

  /** A slice is named by a row's value. */
  function limitVersion<Version extends Pick<EvalVersion, 'slices'>>(version: Version): Version {
    const { slices } = version;
    const names = slices && limit({ names: slices.map(({ value }) => value) }).content?.names;
    return { ...version, slices: names && slices.map((slice, at) => ({ ...slice, value: names[at] ?? '' })) };
  }

  /** A changed answer would be scored wrongly, so it is better asked for again. */
  function survives({ output, error }: EvalAnswer): boolean {
    return isDeepStrictEqual(limit({ output }, error), { content: { output }, error });
  }

  return {
    ...evals,
    addRows: ({ id, rows }) => evals.addRows({ id, rows: rows.map(limitRow) }),
    save({ report, actor }) {
      const scorers = report.scorers?.map((scorer) => ({ ...scorer, versions: scorer.versions.map(limitVersion) }));
      return evals.save({ report: { ...report, versions: report.versions.map(limitVersion), scorers }, actor });
    },
    keepAnswers: ({ answers }) => evals.keepAnswers({ answers: answers.filter(({ answer }) => survives(answer)) }),
  };
}
