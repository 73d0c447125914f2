import { textOf } from '../core/index.js';
import { addKnown, asText } from '../data/index.js';
import type { PinnedVersion } from '../evals/internal.js';
import { type ModelChoice, toUsage } from '../model/index.js';
import { lengthOf, mean } from './candidate.js';
import { MOST_READINGS, ROWS_READ } from './edit-text.js';
import type { Improvement } from './job.js';
import { messagesOf } from './rows.js';

const CHARACTERS_PER_TOKEN = 4;
/** A message's role and separators take about four tokens, which is much of a short example. */
const MESSAGE_FRAME = 4 * CHARACTERS_PER_TOKEN;
const SAMPLED_ROWS = 50;
/** In characters, for an answer that the data does not show, and for what a teacher adds. */
const USUAL_TEXT = 600;
/** About how many calls it takes to find failures for one edit, and to try it. */
const CALLS_PER_EDIT = 30;

/** About what the whole budget would cost in US dollars, from the lengths of the prompt and the rows. */
export async function estimateCost(job: Improvement, judges: readonly PinnedVersion[]): Promise<number | null> {
  const { cuecard, baseline, plan } = job;
  const rows = job.searchRows.slice(0, SAMPLED_ROWS);
  const sent = await Promise.all(rows.map((row) => messagesOf(cuecard, baseline, row)));
  const request = mean(sent.map((messages) => messages.map(textOf).join('').length + messages.length * MESSAGE_FRAME));
  const question = mean(rows.map(({ values }) => asText(values).length));
  const answer = mean(rows.map((row) => asText(row.expectedOutput).length || USUAL_TEXT));
  const { examples: own = [] } = baseline.version;
  const ownExamples = lengthOf({ template: '', examples: own }) + 2 * own.length * MESSAGE_FRAME;
  const examples = Math.max(ownExamples, plan.maxExamples * (question + answer + 2 * MESSAGE_FRAME));
  const text = baseline.version.template.length + USUAL_TEXT;

  const searchCalls = plan.budget - plan.verdictCalls;
  const edits = plan.teacher ? Math.min(plan.searchRows / ROWS_READ, MOST_READINGS) + searchCalls / CALLS_PER_EDIT : 0;
  const answers = (plan.budget - Math.min(edits, searchCalls)) / (1 + judges.length);
  const price = (model: string, calls: number, [input, output]: [number, number]): number | null => {
    const tokens = (length: number): number => Math.round((calls * length) / CHARACTERS_PER_TOKEN);
    return cuecard.price(model, toUsage({ input: tokens(input), output: tokens(output) }));
  };
  const costs = [
    price(plan.liveModel, plan.heldOutRows, [request + ownExamples, answer]),
    price(plan.model, answers - plan.heldOutRows, [request + examples + (plan.teacher ? USUAL_TEXT : 0), answer]),
    plan.teacher ? price(plan.teacher, edits, [2 * text + ROWS_READ * (question + 2 * answer), text]) : 0,
  ];
  for (const { model, version } of judges) {
    const choice: ModelChoice | undefined = model ?? version?.model ?? cuecard.defaultModel;
    const id = choice ? (await cuecard.models.get(choice)).id : plan.liveModel;
    costs.push(price(id, answers, [(version?.template.length ?? 0) + question + answer, USUAL_TEXT / 2]));
  }
  return costs.reduce(addKnown);
}
