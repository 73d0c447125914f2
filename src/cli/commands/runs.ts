import type { Attempt, RunContent } from '../../agent/index.js';
import { PRODUCTION } from '../../catalog/index.js';
import { asText, count, whole } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import type { RunFilter, StoredRun } from '../../store/index.js';
import { type Cli, UsageError } from '../cli.js';
import type { Pair } from '../option-values.js';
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
import { collect } from '../pages.js';
import { referenceOf, versionIn } from '../refs.js';

export async function listRuns(cli: Cli, options: RunFilter & { limit?: number; all?: boolean }): Promise<void> {
  const cuecard = await cli.engine({ missing: 'empty' });
  const filter = await runFilter(cuecard, options);
  const limit = options.limit ?? (options.all ? Number.POSITIVE_INFINITY : 50);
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

export function describeOutcome({ outcome, simulated }: StoredRun): Text {
  const coloured = outcome === 'failed' ? red(outcome) : outcome === 'reasked' ? yellow(outcome) : outcome;
  return [coloured, simulated && dim(' (simulated)')];
}

export function describeReview({ review, reviewReasons }: StoredRun): Text {
  return review?.state === 'pending' ? yellow(`pending: ${reviewReasons.join(', ')}`) : review?.state;
}

export async function pruneRuns(cli: Cli, { before }: { before: number }): Promise<void> {
  const deleted = await (await cli.engine()).runs.prune({ before });
  cli.result(deleted, () => `Deleted ${count(deleted.runs, 'run')} from before ${time(before)}.`);
}

export async function eraseRuns(cli: Cli, { unit }: { unit: string }): Promise<void> {
  const deleted = await (await cli.engine()).runs.erase({ unit });
  cli.result(deleted, () => `Deleted ${count(deleted.runs, 'run')} of ${unit}.`);
}

/** The filters of `runs`, where `--prompt` may name a version. */
export async function runFilter(
  { prompts }: Pick<Cuecard, 'prompts'>,
  options: RunFilter & { tag?: Pair[] },
): Promise<RunFilter> {
  const { prompt, version, agent, outcome, unit, session, source, review, rollout, since, until } = options;
  const scope = {
    environment: options.environment,
    tenant: options.tenant,
    tags: options.tag && Object.fromEntries(options.tag),
  };
  const filter = { ...scope, prompt, version, agent, outcome, unit, session, source, review, rollout, since, until };
  if (!prompt?.includes('@')) return filter;
  if (version !== undefined) throw new UsageError('Give the version either in --prompt or as --version.');

  const reference = referenceOf(prompt);
  return { ...filter, prompt: reference.id, version: versionIn(await prompts.get(reference.id), reference).version };
}

export async function showRun(cli: Cli, id: string): Promise<void> {
  const run = await (await cli.engine()).runs.get(id);
  const { content, error, review } = run;
  cli.result(run, () =>
    paragraphs(
      describeFacts(run),
      content ? describeContent(content) : dim('Its content was not recorded.'),
      error && section(red(`Error: ${error.code}`), error.message),
      review?.correction !== undefined && section('Correction', asText(review.correction, 2)),
    ),
  );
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
