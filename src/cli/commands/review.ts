import type { StoredRun } from '../../store/index.js';
import type { Cli } from '../cli.js';
import type { Pair } from '../grammar/values.js';
import { pairs } from '../output/format.js';
import { UsageError } from '../usage-error.js';
import { listRuns } from './runs.js';

interface ReviewOptions {
  approve?: boolean;
  correct?: string;
  note?: string;
}

export async function review(cli: Cli, id: string | undefined, options: ReviewOptions): Promise<void> {
  const { approve, correct, note } = options;
  const hasVerdict = approve || correct !== undefined;
  if (id === undefined && !hasVerdict) return listRuns(cli, { ...options, review: 'pending' });
  if (id === undefined || !hasVerdict) throw new UsageError("Give a run's id, and either --approve or --correct.");

  const { runs } = await cli.engine();
  const correction = correct === undefined ? undefined : readCorrection(correct, await runs.get(id));
  const run = await runs.review(id, { verdict: approve ? 'approved' : 'corrected', correction, note });
  cli.result(run, () => `Run ${id} is ${run.review?.state}.`);
}

/** A correction is of the same kind as the output. A run without one takes JSON if it is that, and else text. */
function readCorrection(text: string, { content }: StoredRun): unknown {
  if (typeof content?.output === 'string') return text;
  try {
    return JSON.parse(text);
  } catch {
    if (content?.output === undefined) return text;
    throw new UsageError(`This run's output is JSON, so --correct must be too, as in --correct '{"verdict": "fail"}'.`);
  }
}

export async function feedback(cli: Cli, runId: string, scores: Pair<number>[]): Promise<void> {
  const cuecard = await cli.engine();
  const metrics = Object.fromEntries(scores);
  await cuecard.feedback(runId, metrics);
  await cuecard.flush();
  cli.result({ runId, metrics }, () => `Recorded ${pairs(metrics)} for run ${runId}.`);
}
