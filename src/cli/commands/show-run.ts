import type { Attempt, RunContent } from '../../agent/index.js';
import { asText, whole } from '../../data/index.js';
import type { StoredRun } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { dollars, duration, known, pairs, refOf, time } from '../output/format.js';
import { describeCall, describeMessages, describeRepairs, section } from '../output/messages.js';
import { facts, grid } from '../output/table.js';
import { bold, dim, lines, paragraphs, red, type Text } from '../output/text.js';
import { describeOutcome, describeReview } from './runs.js';

export async function showRun(cli: Cli, id: string): Promise<void> {
  const run = await (await cli.store()).runs.get(id);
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
    ['Outcome', describeOutcome(run)],
    ['Repairs', describeRepairs(run.repairs)],
    [
      'Tokens',
      usage.totalTokens !== null && `${known(usage.inputTokens, whole)} in, ${known(usage.outputTokens, whole)} out`,
    ],
    ['Cost', cost !== null && dollars(cost)],
    ['Latency', duration(run.latencyMs)],
    ['Confidence', confidence !== null && `${confidence.toFixed(2)} (${run.confidenceSource})`],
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
    ...toolCalls.map((call) => [describeCall(call), call.result !== undefined && dim(` → ${call.result}`)]),
    ...issues.map(({ path, message }) => red('Turned down', path && ` at ${path}`, `: ${message}`)),
  );
}
