// What a run does with a value that came amid prose. The gate cannot tell an explanation from a refusal that shows the
// format, but the model can be asked.

import { isDeepStrictEqual } from 'node:util';
import type { Message } from '../core/index.js';
import { asText } from '../data/index.js';
import type { FullGateResult, Gate } from '../gate/index.js';
import { createReasoningFilter, PARSER_GATE, type ParserGateOption } from '../gate/internal.js';
import type { RunLimits } from './agent.js';
import type { RunState } from './run-state.js';

const NO_ANSWER = 'NO_ANSWER';

/** Sent in place of the usual re-ask after an `unconfirmed` issue. */
export const FOLLOW_UP =
  'Your reply had other text around its JSON. Give your final answer now, as JSON and nothing else. ' +
  `If that JSON was only an example or a quotation and you have no answer, write just ${NO_ANSWER}.`;

const MESSAGES = {
  prose: 'The JSON came with other text. Give the JSON alone.',
  unconfirmed: "The JSON came with other text, and was not confirmed. Allow a re-ask, or set `prose: 'accept'`.",
  repeated: 'The JSON came with other text, and may only repeat the input or an example.',
  declined: 'Asked to confirm the JSON in its earlier reply, the model gave no answer.',
};

/** Takes the gate's result for each reply of a run in turn, and rejects what may not be meant as the answer. */
export type ProseCheck = (result: FullGateResult, text: string) => FullGateResult;

const PROSE_ISSUES = new Set(['prose', 'unconfirmed', 'declined']);

/**
 * The check for a run with a schema, or for a run whose text a chain's parser will read. `shown` gives all that the
 * model was told: the prompt, its examples, the input and the results of tools.
 */
export function proseCheckFor(
  { prepared, options }: RunState,
  policy: RunLimits['prose'],
  shown: () => Message[],
): ProseCheck | undefined {
  if (prepared?.gate) return createProseCheck(prepared.gate, policy, shown);
  const gate = (options as ParserGateOption)[PARSER_GATE];
  if (!gate) return undefined;
  const check = createProseCheck(gate, policy, shown);
  return (asPlainText, text) => {
    const read = gate.check(text);
    const checked = check(read.ok ? { ...read, json: read.value } : read, text);
    // Any other fault is the parser's to report.
    return !checked.ok && PROSE_ISSUES.has(checked.issues[0]?.kind ?? '') ? checked : asPlainText;
  };
}

function createProseCheck(gate: Gate, policy: RunLimits['prose'], shown: () => Message[]): ProseCheck {
  let unconfirmed: { json: unknown } | undefined;
  const reject = (kind: string, message: string): FullGateResult => ({
    ok: false,
    issues: [{ kind, path: '', message }],
  });

  function declines(result: FullGateResult, text: string): boolean {
    if (!result.ok && result.issues[0]?.kind === 'no_answer') return true;
    const said = createReasoningFilter().push(text, true);
    // A model may put the word inside the JSON, where it would pass for a value, unless the schema has it as a label.
    return said.includes(NO_ANSWER) && !(result.ok && JSON.stringify(gate.jsonSchema).includes(NO_ANSWER));
  }

  return (result, text) => {
    const asked = unconfirmed;
    unconfirmed = undefined;
    if (asked && declines(result, text)) return reject('declined', MESSAGES.declined);
    if (!result.ok) return result;
    if (policy === 'reject' && result.repairs.some(({ kind }) => kind === 'prose'))
      return reject('prose', MESSAGES.prose);
    if (!result.amidProse) return result;

    const repeats = occursIn(shown(), result.json);
    if (!repeats && (policy === 'accept' || (asked && isDeepStrictEqual(asked.json, result.json)))) return result;
    unconfirmed = { json: result.json };
    return reject('unconfirmed', repeats ? MESSAGES.repeated : MESSAGES.unconfirmed);
  };
}

/** Compares text without its case, spaces, quotes and escapes, so that a value is found however it was written. */
function occursIn(messages: Message[], json: unknown): boolean {
  const plain = (text: string): string => text.replace(/\\+[nrt]?|[\s"'“”‘’]|\.0+\b/g, '').toLowerCase();
  const value = plain(JSON.stringify(json));
  return messages.some(({ content }) => plain(asText(content)).includes(value));
}
