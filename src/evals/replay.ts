import { InputError } from '../core/index.js';
import type { Cuecard } from '../engine/index.js';
import type { RunFilter, StoredRun } from '../store/index.js';
import type { DataRow, Dataset } from './dataset.js';

const REPLAYED_COLUMNS = ['input', 'messages', 'history', 'variables', 'setup', 'output'];

interface Replay {
  count: number;
  /** Whose live runs: a prompt's, or an agent's. */
  of: Pick<RunFilter, 'prompt' | 'agent'>;
  /** Whether the scorer needs an expected value, which only a review gives. */
  needsExpected: boolean;
}

/** The newest live runs, as rows. A correction is the expected value, and so is an output that was approved. */
export async function replayRuns(cuecard: Cuecard, { count, of, needsExpected }: Replay): Promise<Dataset> {
  const whose = of.agent === undefined ? `'${of.prompt}'` : `the agent '${of.agent}'`;
  const warnings: string[] = [];
  let unusable = 0;

  async function newest(review?: RunFilter['review']): Promise<StoredRun[]> {
    const runs: StoredRun[] = [];
    // Content may have been off for millions of runs, so the search for some that have it is bounded.
    let left = count + 10_000;
    for (let cursor: string | null | undefined; cursor !== null && runs.length < count && left > 0; ) {
      const page = await cuecard.runs.list({
        ...of,
        source: 'live',
        review,
        cursor,
        limit: Math.min(count + 100, 1000),
      });
      for (const run of page.items) {
        if (runs.length === count) break;
        if (canReplay(run)) runs.push(run);
        else unusable += 1;
      }
      left -= page.items.length;
      cursor = page.next;
    }
    return runs;
  }

  const reviewed = needsExpected ? [...(await newest('corrected')), ...(await newest('approved'))] : [];
  let runs = reviewed.filter((run) => expectedOf(run) !== undefined);
  const unreviewed = needsExpected && runs.length === 0;
  if (runs.length === 0) {
    unusable = 0;
    runs = await newest();
  }
  if (unreviewed) runs = runs.filter((run) => run.content?.output !== undefined);
  runs = runs.sort((a, b) => (a.id < b.id ? 1 : -1)).slice(0, count);

  const lacking = `${unusable} of the live runs of ${whose} hold no content to replay: they were recorded with capture 'metrics', were too long to keep whole, or failed before a model was asked.`;
  if (runs.length === 0) {
    const message = unusable > 0 ? lacking : `There are no answered live runs of ${whose} to replay.`;
    throw new InputError(message, { code: 'nothing_to_replay' });
  }
  if (unusable > 0) warnings.push(lacking);
  if (unreviewed) {
    warnings.push('No run has been reviewed, so the scores are agreement with the recorded outputs, not accuracy.');
  } else if (runs.length < count) {
    warnings.push(
      `Only ${runs.length} of the ${count} runs asked for ${needsExpected ? 'have been reviewed' : 'exist'}.`,
    );
  }

  const setups = new Map<string, DataRow['setup']>();
  const rows = runs.map((run, index) => ({
    ...toRow(run, setups),
    number: index + 1,
    expected: unreviewed ? run.content?.output : expectedOf(run),
  }));
  const columns = new Set(rows.flatMap(({ variables }) => Object.keys(variables)));
  const model = runs.find((run) => run.model)?.model ?? undefined;
  return { name: `the recorded runs of ${whose}`, rows, columns: [...columns], replayed: { model }, warnings };
}

function canReplay({ content, altered, model }: StoredRun): boolean {
  return content !== null && model !== null && !altered.some((column) => REPLAYED_COLUMNS.includes(column));
}

function expectedOf({ review, content }: StoredRun): unknown {
  if (review?.state === 'corrected') return review.correction;
  return review?.state === 'approved' ? content?.output : undefined;
}

/** Equal setups become one object, so that their schema is compiled once. */
function toRow(
  { id, unit, content, variableNames }: StoredRun,
  setups: Map<string, DataRow['setup']>,
): Omit<DataRow, 'number'> {
  const { input, messages, history, variables = {}, setup: { instructions, output } = {} } = content ?? {};
  const key = JSON.stringify([instructions, output]);
  if (!setups.has(key)) setups.set(key, { instructions, output });
  return {
    run: id,
    unit: unit ?? undefined,
    input: messages ?? input,
    // The others were that version's defaults, and each version here must use its own.
    variables: Object.fromEntries(Object.entries(variables).filter(([name]) => variableNames.includes(name))),
    setup: { ...setups.get(key), history },
  };
}
