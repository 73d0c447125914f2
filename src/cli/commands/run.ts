import { type Run, UnansweredError } from '../../agent/index.js';
import { asText, count } from '../../data/index.js';
import { type CallOptions, prepareCall } from '../call.js';
import type { Cli } from '../cli.js';
import { dollars, duration, refOf } from '../output/format.js';
import { describeCall, describeRepairs, section } from '../output/messages.js';
import { dim, join, lines, type Text } from '../output/text.js';

/** Stdout gets the output alone, so that it can be piped on. */
export async function run(
  cli: Cli,
  ref: string | undefined,
  text: string | undefined,
  given: CallOptions,
): Promise<void> {
  const { cuecard, target, input, options } = await prepareCall(cli, { purpose: 'run', words: [ref, text] }, given);
  const result = await cuecard.run(target, input, options).catch((error: unknown) => {
    options.signal?.throwIfAborted();
    const reply = error instanceof UnansweredError && error.attempts.at(-1)?.text;
    if (reply && !cli.json) cli.note(section('The last reply', reply));
    throw error;
  });
  const { toolCalls, output } = result;
  cli.result(result, () => (toolCalls.length > 0 ? lines(...toolCalls.map(describeCall)) : asText(output, 2)));
  if (!cli.json) cli.note(dim(describeRun(result)));
}

function describeRun({
  id,
  prompt,
  model,
  simulated,
  outcome,
  repairs,
  toolCalls,
  usage,
  cost,
  latencyMs,
}: Run<unknown>): Text {
  const parts = [
    refOf(prompt),
    simulated ? 'simulated: no model was called' : model,
    repairs.length > 0 ? `${outcome} (${describeRepairs(repairs)})` : outcome,
    toolCalls.length > 0 && `${count(toolCalls.length, 'tool call')}, not executed`,
    usage.totalTokens !== null && count(usage.totalTokens, 'token'),
    cost !== null && dollars(cost),
    duration(latencyMs),
    `run ${id}`,
  ];
  return join(parts, ' · ');
}
