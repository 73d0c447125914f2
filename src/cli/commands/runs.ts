import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import type { Attempt, RunContent } from '../../agent/index.js';
import { PRODUCTION } from '../../catalog/index.js';
import { CuecardError } from '../../core/index.js';
import { asText, collect, count, whole } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import type { RunFilter, StoredRun } from '../../store/index.js';
import { addCommand, NOTE } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { each, moment, score, wholeNumber } from '../option-values.js';
import {
  describeMessages,
  describeRepairs,
  describeToolCall,
  dollars,
  duration,
  excerpt,
  known,
  pairs,
  refOf,
  section,
  time,
} from '../output/format.js';
import { bold, dim, facts, grid, lines, paragraphs, red, type Text, table, yellow } from '../output/text.js';
import { addExportRunsCommand } from './export-runs.js';
import { toRunFilter, withFilters } from './run-filter.js';
import { addSessionCommand } from './session.js';

export function addRunCommands(program: CommandUnknownOpts, cli: Cli): void {
  const runs = addCommand(program, 'runs', {
    summary: 'List, read, review, export and delete recorded runs',
    examples: ['cuecard runs --prompt grader@2 --outcome failed --since 24h', 'cuecard runs --review pending'],
  });
  withFilters(runs)
    .option('-n, --limit <number>', 'How many, newest first (default: 50)', wholeNumber)
    .option('--all', 'Every run that matches')
    .action(({ all, limit, ...filters }) => listRuns(cli, filters, limit ?? (all && Number.POSITIVE_INFINITY)));

  addCommand(runs, 'show <id>', {
    summary: "Show one run's system text, input, replies, repairs and signals",
    examples: ['cuecard runs show RUN_ID'],
  }).action(async (id) => {
    const cuecard = await cli.engine();
    const run = await cuecard.runs.get(id);
    const { system, problem } = await systemTextOf(cuecard, run);
    const { content, error, review } = run;
    const comments = Object.entries(run.comments)
      .sort()
      .map(([metric, comment]) => [dim(metric), comment]);
    cli.result({ ...run, system }, () =>
      paragraphs(
        describeFacts(run),
        system ? section('System', system) : content && problem && dim(problem),
        content ? describeContent(content) : dim('Its content was not recorded.'),
        comments.length > 0 && section('Comments', grid(comments)),
        error && section(red(`Error: ${error.code}`), error.message),
        review?.correction !== undefined && section('Correction', asText(review.correction, 2)),
      ),
    );
  });

  addSessionCommand(runs, cli);

  addCommand(runs, 'review [id]', {
    summary: 'Approve or correct a run',
    details: 'Without ID, lists the runs that wait for a review.',
    examples: [
      'cuecard runs review',
      'cuecard runs review RUN_ID --approve',
      `cuecard runs review RUN_ID --correct '{"verdict": "fail"}' -m "No next step"`,
    ],
  })
    .option(...NOTE)
    .addOption(new Option('--approve', 'The output is right').conflicts('correct'))
    .option('--correct <output>', 'What the output should have been: JSON, or text for a run that gives text')
    .action(async (id, { approve, correct, note }) => {
      const hasVerdict = approve || correct !== undefined;
      if (id === undefined && !hasVerdict) return listRuns(cli, { review: 'pending' });
      if (id === undefined || !hasVerdict) throw new UsageError("Give a run's id, and either --approve or --correct.");

      const { runs } = await cli.engine();
      const correction = correct === undefined ? undefined : readCorrection(correct, await runs.get(id));
      const run = await runs.review(id, { verdict: approve ? 'approved' : 'corrected', correction, note });
      cli.result(run, () => `Run ${id} is ${run.review?.state}.`);
    });

  addExportRunsCommand(runs, cli);

  addCommand(runs, 'prune', {
    summary: 'Delete old runs',
    details: 'Statistics keep counting them.',
    examples: ['cuecard runs prune --before 90d', 'cuecard runs prune --before 2027-01-01'],
  })
    .requiredOption('--before <when>', 'An age such as 90d, or a date', moment)
    .action(async ({ before }) => {
      const deleted = await (await cli.engine()).runs.prune({ before });
      cli.result(deleted, () => `Deleted ${count(deleted.runs, 'run')} from before ${time(before)}.`);
    });

  addCommand(runs, 'erase', {
    summary: "Delete one unit's runs, feedback and reviews",
    examples: ['cuecard runs erase --unit user-17'],
  })
    .requiredOption('--unit <id>', 'The unit, such as a user who asked to be forgotten')
    .action(async ({ unit }) => {
      const deleted = await (await cli.engine()).runs.erase({ unit });
      cli.result(deleted, () => `Deleted ${count(deleted.runs, 'run')} of ${unit}.`);
    });

  addCommand(program, 'feedback', {
    summary: 'Score a run',
    details: 'A later score for the same run and metric replaces the earlier one.',
    examples: ['cuecard feedback RUN_ID correct=1 helpful=0.5'],
  })
    .argument('<run>', "The run's id")
    .argument('<metric=score...>', 'From 0 to 1; higher is better', each(score))
    .option('--comment <text>', 'Why')
    .action(async (runId, scores, { comment }) => {
      const cuecard = await cli.engine();
      const metrics = Object.fromEntries(scores);
      await cuecard.feedback(runId, metrics, { comment });
      await cuecard.flush();
      cli.result({ runId, metrics }, () => `Recorded ${pairs(metrics)} for run ${runId}.`);
    });
}

/** It is not stored, and is rendered again. `problem` says why that could not be done. */
async function systemTextOf(cuecard: Cuecard, run: StoredRun): Promise<{ system: string | null; problem?: string }> {
  const { renderAgain } = await import('../../engine/index.js');
  try {
    const messages = await renderAgain(cuecard, run);
    return { system: messages.flatMap(({ role, content }) => (role === 'system' ? content : [])).join('\n\n') };
  } catch (error) {
    if (!(error instanceof CuecardError) || error.fault === 'store') throw error;
    return { system: null, problem: `Its system text is not shown. ${error.message}` };
  }
}

async function listRuns(cli: Cli, filters: RunFilter, limit = 50): Promise<void> {
  const cuecard = await cli.engine({ missing: 'empty' });
  const filter = await toRunFilter(cuecard, filters);
  const found = await collect((page) => cuecard.runs.list({ ...filter, ...page }), limit + 1);
  const runs = found.slice(0, limit);
  if (cli.storeIsMissing) cli.warn(cli.noStoreMessage);
  cli.result(runs, () => (runs.length === 0 ? 'No runs match.' : runsTable(runs)));
  if (found.length > limit) cli.note(dim(`These are the newest ${whole(limit)}. --limit or --all shows more.`));
}

function runsTable(runs: readonly StoredRun[]): Text {
  return table(runs, [
    { title: 'ID', cell: ({ id }) => id },
    { title: 'WHEN', cell: ({ createdAt }) => time(createdAt) },
    { title: 'PROMPT', cell: ({ prompt }) => prompt && refOf(prompt) },
    { title: 'SOURCE', cell: ({ source }) => source !== 'live' && source, optional: true },
    { title: 'ENVIRONMENT', cell: ({ environment }) => environment !== PRODUCTION && environment, optional: true },
    { title: 'TENANT', cell: ({ tenant }) => tenant, optional: true },
    { title: 'OUTCOME', cell: describeOutcome },
    { title: 'TOKENS', cell: ({ usage }) => known(usage.totalTokens, whole), align: 'right' },
    { title: 'LATENCY', cell: ({ latencyMs }) => duration(latencyMs), align: 'right' },
    { title: 'REVIEW', cell: describeReview, optional: true },
    { title: 'INPUT', cell: ({ content }) => excerpt(content?.input, 36), optional: true },
  ]);
}

function describeOutcome({ outcome, simulated }: StoredRun): Text {
  const coloured = outcome === 'failed' ? red(outcome) : outcome === 'reasked' ? yellow(outcome) : outcome;
  return [coloured, simulated && dim(' (simulated)')];
}

function describeReview({ review, reviewReasons }: StoredRun): Text {
  return review?.state === 'pending' ? yellow(`pending: ${reviewReasons.join(', ')}`) : review?.state;
}

function describeFacts(run: StoredRun): Text {
  const { prompt, usage, cost, confidence, review } = run;
  return facts([
    ['Run', bold(run.id)],
    ['When', `${time(run.createdAt)} (${run.source})`],
    ['Agent', run.agentId],
    ['Prompt', prompt && `${refOf(prompt)} (${prompt.reason})`],
    ['Model', run.model],
    ['Fell back from', run.fallbacks.join(', ')],
    ['Outcome', describeOutcome(run)],
    ['Repairs', describeRepairs(run.repairs)],
    [
      'Tokens',
      usage.totalTokens !== null && `${known(usage.inputTokens, whole)} in, ${known(usage.outputTokens, whole)} out`,
    ],
    ['Cost', cost !== null && dollars(cost)],
    ['Latency', duration(run.latencyMs)],
    ['Confidence', confidence !== null && `${confidence.toFixed(2)} (${run.confidenceSource})`],
    ['Environment', run.environment !== PRODUCTION && run.environment],
    ['Tenant', run.tenant],
    ['Tags', pairs(run.tags)],
    ['Unit', run.unit],
    ['Session', run.sessionId],
    ['Rollout', run.rollout?.id],
    ['Feedback', pairs(run.feedback)],
    ['Review', [describeReview(run), review?.actor && ` by ${review.actor}`, review?.note && `: ${review.note}`]],
    ['Shortened', run.altered.join(', ')],
  ]);
}

function describeContent({ input, messages, history, variables, attempts = [], output, ungrounded }: RunContent): Text {
  const values = Object.entries(variables).map(([name, value]) => [dim(name), asText(value)]);
  return paragraphs(
    values.length > 0 && section('Variables', grid(values)),
    history && section('History', describeMessages(history)),
    messages && section('Input', describeMessages(messages)),
    input !== undefined && section('Input', asText(input, 2)),
    ...attempts.map((attempt, index) => section(`Reply ${index + 1}`, describeAttempt(attempt))),
    output !== undefined && section('Output', asText(output, 2)),
    ungrounded?.[0] && section('Not found in the sources', grid(ungrounded.map(({ path, text }) => [dim(path), text]))),
  );
}

function describeAttempt({ text, issues = [], toolCalls = [] }: Attempt): Text {
  return lines(
    text || undefined,
    ...toolCalls.map((call) => [describeToolCall(call), call.result !== undefined && dim(` → ${call.result}`)]),
    ...issues.map(({ path, message }) => red('Turned down', path && ` at ${path}`, `: ${message}`)),
  );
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
