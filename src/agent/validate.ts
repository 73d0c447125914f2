import { isDeepStrictEqual } from 'node:util';
import type { Message } from '../core/index.js';
import { asText } from '../data/index.js';
import type { FullGateResult, Gate, Repair } from '../gate/index.js';
import { createReasoningFilter, PARSER_GATE, type ParserGateOption } from '../gate/internal.js';
import type { ModelReply } from '../model/index.js';
import { type RunLimits, runAgentCode } from './agent.js';
import type { RunState } from './run-state.js';
import { checkCitations } from './signals.js';

const UNFINISHED: Partial<Record<ModelReply['finish'], string>> = {
  length: 'The reply was cut off at the token limit. Make it shorter.',
  broken: 'The reply broke off before its end.',
};

/** Whether a reply is the run's answer: it must have ended properly, pass the gate, and pass the agent's checks. */
export async function validateReply(
  state: RunState,
  reply: ModelReply,
  checkProse?: ProseCheck,
): Promise<FullGateResult> {
  const unfinished = reply.problem ?? UNFINISHED[reply.finish];
  if (unfinished) return reject('truncated', unfinished);

  const { text } = reply;
  const { agent, options, prepared } = state;
  const gated: FullGateResult = (await prepared?.gate?.checkAsync(text)) ?? {
    ok: true,
    value: text,
    json: text,
    repairs: [],
  };
  const validation = checkProse?.(gated, text) ?? gated;
  if (!validation.ok) return validation;

  const issues = checkCitations(state, validation.json);
  const checkInput = { context: options.context ?? {}, signal: options.signal };
  for (const check of agent?.checks ?? []) {
    const result = await runAgentCode(`A check of agent '${agent?.name}'`, () => check(validation.value, checkInput));
    for (const message of toCheckMessages(result)) issues.push({ kind: 'check', path: '', message });
  }
  if (issues.length > 0) return { ok: false, issues };
  return withoutStrictNulls(validation, reply);
}

function reject(kind: string, message: string): FullGateResult {
  return { ok: false, issues: [{ kind, path: '', message }] };
}

/** Strict mode makes a provider write null for an absent field. Removing that null does not count as a repair. */
export function withoutStrictNulls<T extends { repairs?: Repair[] }>(checked: T, reply: ModelReply): T {
  if (!reply.nullForAbsent) return checked;
  return { ...checked, repairs: checked.repairs?.filter(({ kind }) => kind !== 'null_optional') };
}

/** An untyped check may answer like a predicate, and `false` must not count as a pass. */
function toCheckMessages(result: unknown): string[] {
  if (result === false) return ["The answer failed one of the application's checks."];
  return [result].flat().filter((message): message is string => typeof message === 'string' && message !== '');
}

// What a run does with a value that came amid prose. The gate cannot tell an explanation from a refusal that shows the
// format, but the model can be asked.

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
type ProseCheck = (result: FullGateResult, text: string) => FullGateResult;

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
