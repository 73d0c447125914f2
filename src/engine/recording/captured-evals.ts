import { asText, remember } from '../../data/index.js';
import type { Capture } from '../../record/index.js';
import type { EvalCall, EvalRow, EvalScore, EvalVersion, StoreHandlers } from '../../store/index.js';

/** What the values in an eval's rows became, where they changed. Its slices are named by those values. */
type Renamed = Map<string, string>;

/** Stores evals under the limits that `capture` and `redact` put on runs. */
export function capturedEvals(evals: StoreHandlers['evals'], capture: Capture): StoreHandlers['evals'] {
  if (capture.keeps === 'all') return evals;
  const renamedByEval = new Map<string, Renamed>();

  function limitRow({ input, variables, expected, results, ...facts }: EvalRow, renamed: Renamed): EvalRow {
    const calls = results.flatMap((result) => result.calls);
    const reasons = calls
      .flatMap((call) => [call, ...Object.values(call.scores ?? {})])
      .map(({ reason }) => ({ reason }));
    // An expected value has the shape of an output, so the hook sees it at those paths too.
    const given = [
      { input, variables, expected },
      { output: expected },
      ...calls.map(({ output }) => ({ output })),
      ...reasons,
    ];
    const kept = capture.parts(given) as Partial<EvalRow & EvalCall>[] | undefined;
    const [data, , ...outputs] = kept ?? [];

    const after = [data?.input, data?.expected, ...Object.values(data?.variables ?? {})];
    for (const [at, value] of [input, expected, ...Object.values(variables)].entries()) {
      if (data && value !== after[at]) renamed.set(asText(value).trim(), asText(after[at]));
    }

    // A reason or an error may quote a part of anything in the row, where no hook would know it.
    const limitScore = <Score extends EvalScore>({ reason, differs, error, ...figures }: Score) => ({
      ...figures,
      ...(kept === given && { reason, differs }),
      error: error && { code: error.code, message: error.code },
    });
    const limitCall = ({ scores, ...call }: EvalCall): EvalCall => ({
      ...limitScore(call),
      output: outputs.shift()?.output,
      scores: scores && Object.fromEntries(Object.entries(scores).map(([name, score]) => [name, limitScore(score)])),
    });
    return {
      ...facts,
      variables: {},
      ...data,
      results: results.map((it) => ({ ...it, calls: it.calls.map(limitCall) })),
    };
  }

  function limitVersion<Version extends Pick<EvalVersion, 'slices'>>(version: Version, renamed?: Renamed): Version {
    const { slices } = version;
    const names =
      slices && capture.parts([{ names: slices.map(({ value }) => renamed?.get(value) ?? value) }])?.[0].names;
    return { ...version, slices: names && slices.map((slice, at) => ({ ...slice, value: names[at] ?? '' })) };
  }

  return {
    ...evals,
    addRows({ id, rows }) {
      const renamed = remember(renamedByEval, id, () => new Map());
      return evals.addRows({ id, rows: rows.map((row) => limitRow(row, renamed)) });
    },
    save({ report, actor }) {
      const renamed = renamedByEval.get(report.id);
      renamedByEval.delete(report.id);
      const limited = <Part extends { versions: Pick<EvalVersion, 'slices'>[] }>(part: Part): Part => ({
        ...part,
        versions: part.versions.map((version) => limitVersion(version, renamed)),
      });
      return evals.save({ report: { ...limited(report), scorers: report.scorers?.map(limited) }, actor });
    },
    // An answer comes without its row, whose hidden values it may repeat. So an interrupted eval asks again.
    keepAnswers: () => evals.keepAnswers({ answers: [] }),
  };
}
