import { own } from '../data/index.js';
import type { PromptVersion } from '../prompt/index.js';
import { toMessages } from '../template/index.js';
import { type Assembly, assemble, gatherVariables, readInput } from './assemble.js';
import type { Call } from './call.js';
import { type Frame, frameFor } from './frame.js';
import type { Asked } from './identify.js';
import type { RunInput } from './run.js';

/** The messages to send: the version's frame, filled with the call's variables, history and input. */
export function renderCall(
  call: Call,
  { agent, reference, seeker }: Asked,
  { version, input }: { version: PromptVersion; input: RunInput },
): { frame: Frame; assembly: Assembly } {
  const { context, history, inputKey, examples = true } = call.options;
  call.input = readInput(input);
  call.history = history && toMessages(history);
  const frame = frameFor(version, agent, call.options);
  call.frame = frame;
  if (input === undefined && inputKey && !frame.prompt.template.variables.includes(inputKey)) {
    call.input = readInput(own(context, inputKey) as RunInput);
  }
  const values = gatherVariables(frame, { pinned: reference?.variables, context, seeker });
  call.assembly = assemble(frame, { values, input: call.input, history: call.history ?? [], examples });
  call.used = frame.prompt.template.usedValues(values);
  return { frame, assembly: call.assembly };
}
