import { type CallOptions, prepareCall } from '../call.js';
import type { Cli } from '../cli.js';
import { refOf } from '../output/format.js';
import { describeMessages } from '../output/messages.js';
import { dim, paragraphs } from '../output/text.js';

export async function render(
  cli: Cli,
  ref: string | undefined,
  text: string | undefined,
  given: CallOptions,
): Promise<void> {
  const { cuecard, target, input, options } = await prepareCall(cli, { purpose: 'render', words: [ref, text] }, given);
  const { prompt, messages } = await cuecard.render(target, input, options);
  cli.result({ prompt, messages }, () => paragraphs(dim(refOf(prompt)), describeMessages(messages)));
}
