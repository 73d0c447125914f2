import { jsonTypeOf } from '../data/index.js';
import { bareValues } from './bare-value.js';
import { findCandidates, type JsonCandidate, type ReplyScan } from './candidates.js';
import { isAbridged, isCitation, isRetracted, isSetAside, isStockLeadIn, isStockSignOff } from './cues.js';
import { looksLikeSchema } from './envelope.js';
import { type CompiledSchema, interpret } from './interpret.js';
import { isExact } from './json.js';
import {
  framingRepairs,
  isFragment,
  isPartOfText,
  type Surroundings,
  standsApart,
  surroundingsOf,
  textWithout,
} from './prose.js';
import { lossyNumber } from './read-json.js';
import { type Acceptance, clip, type GateResult, type Rejection, type Repair, reject } from './result.js';
import { type Answer, isAttempt, isRival, type Judged, type Reply } from './rivals.js';
import { asksFor } from './shape.js';
import { JSON_NUMBER } from './syntax.js';

/** Finds the one answer in a reply. Anything else in it that could be the answer makes it a rejection. */
export function findAnswer(text: string, compiled: CompiledSchema): GateResult {
  const scan = findCandidates(text, compiled.isLabel);
  if (!scan.ok) return scan;
  const reply = { text, scan, compiled };
  const { candidates } = scan;
  const only = candidates.length === 1 ? candidates[0] : undefined;
  const surroundings = only && surroundingsOf(text, scan, only);
  if (!only || !surroundings?.alone) return decideAmidProse(reply);

  const judged = judge(only, compiled, true);
  return isAnswer(judged) ? accept(judged, surroundings, scan) : (readBare(reply) ?? explainRejection([judged], reply));
}

function decideAmidProse(reply: Reply): GateResult {
  const { text, scan, compiled } = reply;
  const judged = scan.candidates.map((candidate) => judge(candidate, compiled, false));
  const meant = judged.filter(({ candidate }) => !isPartOfText(text, candidate) && !isCitation(text, candidate));
  const answers = meant.filter(isAnswer);
  const [first] = answers;
  const last = answers.at(-1);
  if (!first || !last) return readBare(reply) ?? explainRejection(meant, reply);
  const rival = judged.find((other) => other !== first && isRival(other, first, reply));
  if (rival) {
    const both = [first, rival].map(({ candidate: { start, end } }) => `\`${clip(text.slice(start, end), 80)}\``);
    return reject('conflict', `The reply holds more than one answer: ${both.join(' and ')}. Give exactly one.`);
  }

  // With no conflict all answers are equal. The last is where the reply comes to rest, unless it is only a mention.
  const { value } = first.outcome;
  const opening = surroundingsOf(text, scan, first.candidate);
  const closing = surroundingsOf(text, scan, last.candidate);
  const given = [closing, opening].find((place) => standsApart(value, place) && !isSetAside(place));
  if (isFragment(value, opening)) return reject('syntax', FRAGMENT);
  if (!given) return reject('no_answer', MENTION);
  const result = accept(first, opening, scan);
  if (isStockLeadIn(opening.before) && isStockSignOff(opening.after)) return result;
  return findObjection(first, given, compiled) ?? { ...result, amidProse: true };
}

const MENTION = 'The reply only mentions its JSON in passing. Give the answer itself, and nothing else.';
const FRAGMENT = 'The JSON seems to be a piece of a larger value. Give one whole value, and nothing else.';

function judge(candidate: JsonCandidate, compiled: CompiledSchema, alone: boolean): Judged {
  return { candidate, outcome: 'value' in candidate ? interpret(candidate.value, compiled, alone) : undefined };
}

const isAnswer = (judged: Judged): judged is Answer => judged.outcome?.kind === 'answer';

function accept({ candidate, outcome }: Answer, surroundings: Surroundings, scan: ReplyScan): Acceptance {
  const repairs = framingRepairs(surroundings, scan).concat(candidate.repairs, outcome.repairs);
  return { ok: true, value: outcome.value, repairs };
}

/** What the prose around an answer holds against it. */
function findObjection({ outcome }: Answer, place: Surroundings, { labelsIn }: CompiledSchema): Rejection | undefined {
  const { value, repairs } = outcome;
  const after = place.after.trim();
  // An object amid prose may be the first of several items that the prose goes on to list.
  const isLoneItem = Array.isArray(value) && repairs.some(({ kind, path }) => kind === 'wrapped' && path === '');
  if (isLoneItem && !isStockSignOff(after)) return reject('syntax', FRAGMENT);
  const json = JSON.stringify(value);
  const label = labelsIn(after).find((name) => !json.includes(JSON.stringify(name)));
  if (label !== undefined || isRetracted(after) || /\n(?:```|~~~)json$/i.test(after.slice(-8))) {
    const how = label === undefined ? 'goes back on its JSON' : `names "${clip(label, 80)}" after its JSON`;
    return reject('conflict', `The reply ${how}. Give only the final answer, as JSON.`);
  }
  if (!isAbridged(place.before.trim(), after)) return undefined;
  return reject('truncated', 'The reply says that data is left out. Give all of it.');
}

function readBare({ text, scan, compiled }: Reply): GateResult | undefined {
  const bare = textWithout(text, scan.reasoning, { start: 0, end: text.length }).trim();
  let invalid: { value: unknown } | undefined;
  for (const { value, repaired } of bareValues(bare, compiled.isLabel)) {
    const outcome = interpret(value, compiled, true);
    if (outcome.kind === 'invalid') invalid ??= outcome;
    if (outcome.kind !== 'answer' || (repaired && !asksFor(compiled.root, jsonTypeOf(outcome.value)))) continue;
    const repairs: Repair[] = framingRepairs({ before: '', after: '', alone: true }, scan);
    if (repaired) repairs.push({ kind: 'bare_value', path: '' });
    return { ok: true, value: outcome.value, repairs: [...repairs, ...outcome.repairs] };
  }
  if (JSON_NUMBER.test(bare) && !isExact(bare, Number(bare))) return reject('lossy_number', lossyNumber(bare));
  return invalid && rejectInvalid(invalid.value, compiled);
}

function rejectInvalid(value: unknown, { validator }: CompiledSchema): Rejection | undefined {
  const issues = validator.explain(value);
  return issues.length > 0 ? { ok: false, issues } : undefined;
}

/** The reasons of the candidate most likely meant as the answer: the last attempt, else the last of all. */
function explainRejection(meant: Judged[], reply: Reply): Rejection {
  const own = meant.filter(
    ({ outcome }) => outcome?.kind !== 'echo' && !looksLikeSchema(outcome?.value, reply.compiled.root),
  );
  const { candidate, outcome } = own.findLast((each) => isAttempt(each.candidate, reply)) ?? own.at(-1) ?? {};
  if (candidate && 'issue' in candidate) return { ok: false, issues: [candidate.issue] };
  const rejection = outcome?.kind === 'invalid' && rejectInvalid(outcome.value, reply.compiled);
  if (rejection) return rejection;
  if (own.length < meant.length) {
    return reject('schema_echo', 'The reply repeats the schema. Give a value that fits it instead.');
  }
  const { options, types } = reply.compiled.root;
  const wanted = options
    ? `exactly one of ${clip(JSON.stringify(options).slice(1, -1), 400)}`
    : `one JSON ${types ? [...types].join(' or ') : 'value'} that fits the schema`;
  return reject('no_answer', `The reply holds no clear answer. Give ${wanted}, and nothing else.`);
}
