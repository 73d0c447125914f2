import { count, whole } from '../../data/index.js';
import type { ImprovePlan, ImproveProgress, ImproveResult } from '../../store/index.js';
import { describeChange } from './diff.js';
import { describeComparison, progressBar, rowTable, SCORE_COLUMNS } from './eval-report.js';
import { dollars, known, percent } from './format.js';
import { bold, dim, green, lines, paragraphs, red, type Terminal, type Text, table } from './text.js';

const STAGES = { examples: 'choosing examples', text: 'editing', final: 'final race', verdict: 'testing' };

export function describePlan(plan: ImprovePlan): Text {
  const { ref, data, scorer, model, liveModel, teacher, maxExamples, budget, cost, earlierVerdicts } = plan;
  const moves = [maxExamples > 0 && `up to ${count(maxExamples, 'example')}`, teacher && `edits by ${teacher}`];
  return lines(
    `Improving ${ref} on ${model}${model === liveModel ? '' : `, against ${liveModel}`}, with ${moves.filter(Boolean).join(' and ') || 'no change to the prompt'}.`,
    `${count(plan.searchRows, 'row')} of ${data} to search and ${whole(plan.heldOutRows)} held out, scored by ${scorer}.`,
    `At most ${count(budget, 'call')}, ${whole(plan.verdictCalls)} of them reserved for the verdict. ` +
      (cost === null
        ? 'The cost is unknown, since a model has no price.'
        : `All of them would cost about ${dollars(cost)}.`),
    earlierVerdicts > 0 &&
      `These held-out rows have given ${count(earlierVerdicts, 'verdict')}, so a new one will be stricter.`,
  );
}

/** A bar on a terminal. Elsewhere, such as in a log, a line for each stage. */
export function progressLine(stream: Terminal): { show(progress: ImproveProgress): void; clear(): void } {
  const bar = progressBar(stream);
  let logged: string | undefined;
  return {
    clear: bar.clear,
    show({ stage, calls, budget, best }) {
      const state = STAGES[stage] + (best ? `, best ${percent(best.score)}` : '');
      bar.show({ done: calls, total: budget, failed: 0 }, `, ${state}`);
      if (!stream.isTTY && logged !== stage) stream.write(`After ${count(calls, 'call')}: ${state}\n`);
      logged = stage;
    },
  };
}

export function describeImprovement(result: ImproveResult): Text {
  const { name, version, baseline, best, comparison, changes, flipped, evalId } = result;
  const versions = comparison ? [baseline, best] : [baseline];
  const tokens = ({ tokensPerCall }: typeof best): Text => {
    const change = (tokensPerCall ?? 0) - (baseline.tokensPerCall ?? tokensPerCall ?? 0);
    return known(
      tokensPerCall,
      (all) => whole(all) + (change === 0 ? '' : ` (${change > 0 ? '+' : ''}${whole(change)})`),
    );
  };
  return paragraphs(
    ...changes.map(describeChange),
    table<typeof best>(versions, [
      { title: 'HELD OUT', cell: ({ ref }) => ref },
      { title: 'MODEL', cell: ({ model }) => model },
      ...SCORE_COLUMNS,
      { title: 'TOKENS A CALL', cell: tokens, align: 'right' },
      {
        title: '1,000 CALLS',
        cell: ({ costPerCall }) => known(costPerCall, (cost) => dollars(1000 * cost)),
        align: 'right',
      },
    ]),
    comparison && describeComparison(comparison),
    comparison && rowTable({ versions }, flipped, false),
    lines(describeSearch(result), dim(`cuecard evals show ${evalId}`)),
    lines(
      conclusion(result),
      version !== null && `  cuecard rollout start ${name} ${version} --shadow --metric preference`,
    ),
  );
}

function describeSearch({ candidates, calls, reusedCalls, cost, edits }: ImproveResult): string {
  return [
    `Tried ${count(candidates, 'candidate')} in ${count(calls, 'call')}${cost ? `, for ${dollars(cost)}` : ''}.`,
    reusedCalls > 0 && `An earlier search had paid for ${whole(reusedCalls)} more.`,
    edits.proposed > 0 && `The teacher proposed ${count(edits.proposed, 'edit')}, with ${edits.discarded} discarded.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function conclusion({ verdict, version, best, baseline, comparison }: ImproveResult): Text {
  const saved =
    version === null
      ? ' The prompt needs no change.'
      : [' Saved ', bold(best.ref), ', which is not released. To try it on copies of live calls:'];
  if (verdict === 'better') return [green('Better.'), saved];
  if (verdict === 'as-good')
    return [green(`${best.model} does as well as ${baseline.model}, within the margin.`), saved];
  if (verdict === 'incomplete') return [red('No verdict,'), ' since too many calls went unanswered. Run it again.'];
  if (verdict === 'worse') return [red(`${best.model} does worse than ${baseline.model}.`), ' Nothing was saved.'];
  if (!comparison) return `No candidate beat ${baseline.ref} in the search. Nothing was saved.`;
  const claim = best.model === baseline.model ? 'a gain' : `that ${best.model} does as well`;
  return `The held-out rows do not show ${claim}. Nothing was saved.`;
}
