import { isObject } from '../data/index.js';
import { bareValues } from './bare-value.js';
import { type Candidate, findCandidates, type Scan } from './candidates.js';
import {
  endsOnOpenFence,
  framingRepairs,
  hasLooseItem,
  isFragment,
  type Surroundings,
  surroundingsOf,
  withoutReasoning,
} from './context.js';
import { type CompiledSchema, interpret } from './interpret.js';
import { isExact } from './json.js';
import { ends, isAside, isMention, isPresented, isPunctuation } from './mention.js';
import { lossyNumber } from './read-json.js';
import { clip, type GateResult, type Rejection, type Repair, reject } from './result.js';
import { type Answer, differsFrom, isAttempt, type Judged, type Reply } from './rivals.js';
import { isAbridged, isRetracted, isStandIn } from './second-thoughts.js';
import { JSON_NUMBER } from './syntax.js';

/** Finds the one answer in a reply. Anything else in it that could be the answer makes it a rejection. */
export function decide(text: string, compiled: CompiledSchema): GateResult {
  const scan = findCandidates(text, compiled.isLabel);
  if (!scan.ok) return scan;
  const reply = { text, scan, compiled };
  const { candidates } = scan;
  const only = candidates.length === 1 ? candidates[0] : undefined;
  const context = only && surroundingsOf(text, scan, only);
  if (!only || !context?.alone) return decideAmidProse(reply);

  const judged = judge(only, compiled, true);
  return isAnswer(judged) ? accept(judged, context, scan) : (readBare(reply) ?? explainRejection([judged], reply));
}

function decideAmidProse(reply: Reply): GateResult {
  const { text, scan, compiled } = reply;
  const judged = scan.candidates.map((candidate) => judge(candidate, compiled, false));
  const meant = judged.filter(({ candidate }) => !isPunctuation(text, candidate) && !isAside(text, candidate));
  const answers = meant.filter(isAnswer);
  const [first] = answers;
  const last = answers.at(-1);
  if (!first || !last) return readBare(reply) ?? explainRejection(meant, reply);
  // Without a conflict all the answers are equal, and the last is where the reply comes to rest.
  const doubt = conflict(first, judged, reply) ?? findObjection(first, last, reply);
  return doubt ?? accept(first, surroundingsOf(text, scan, first.candidate), scan);
}

function judge(candidate: Candidate, compiled: CompiledSchema, alone: boolean): Judged {
  return { candidate, outcome: 'value' in candidate ? interpret(candidate.value, compiled, alone) : undefined };
}

const isAnswer = (judged: Judged): judged is Answer => judged.outcome?.kind === 'answer';

function accept({ candidate, outcome }: Answer, context: Surroundings, scan: Scan): GateResult {
  const repairs = joined(joined(framingRepairs(context, scan), candidate.repairs), outcome.repairs);
  return { ok: true, value: outcome.value, repairs };
}

const joined = (a: Repair[], b: Repair[]): Repair[] => (a.length === 0 ? b : b.length === 0 ? a : a.concat(b));

function conflict(answer: Answer, judged: Judged[], reply: Reply): Rejection | undefined {
  const differs = differsFrom(answer, reply);
  const rival = judged.find((other) => other !== answer && differs(other));
  if (!rival) return undefined;
  const [first, second] = [answer, rival].map(({ candidate }) => excerpt(reply.text, candidate));
  return reject('conflict', `The reply holds more than one answer: ${first} and ${second}. Give exactly one.`);
}

/** What the prose says against an answer, going by the first and the last place where it is written. */
function findObjection(first: Answer, last: Answer, { text, scan }: Reply): Rejection | undefined {
  const opening = surroundingsOf(text, scan, first.candidate);
  const closing = last === first ? opening : surroundingsOf(text, scan, last.candidate);
  const isList = Array.isArray(first.outcome.value);
  // An object amid prose may be one of several items that the prose goes on to list.
  const isLoneItem = isList && first.outcome.repairs.some(({ kind, path }) => kind === 'wrapped' && path === '');
  if (isFragment(opening) || (isList && hasLooseItem(closing)) || (isLoneItem && !ends(closing.after))) {
    return reject('syntax', 'The JSON seems to be a piece of a larger value. Give one whole value, and nothing else.');
  }
  if (isRetracted(closing) || endsOnOpenFence(closing)) {
    return reject('conflict', 'The reply goes back on its JSON. Give only the final answer, as JSON.');
  }
  if (isAbridged(closing)) return reject('truncated', 'The reply says that data is left out. Give all of it.');
  const isGiven = ({ candidate }: Answer, context: Surroundings): boolean => {
    const hasKeys = !Array.isArray(candidate.value) || isObject(candidate.value[0]);
    if (isMention(text, candidate, context) || isStandIn(context)) return false;
    return hasKeys || isPresented(text, candidate, context);
  };
  if (isGiven(first, opening) || isGiven(last, closing)) return undefined;
  return reject('no_answer', 'The reply only mentions its JSON in passing. Give the answer itself, and nothing else.');
}

const excerpt = (text: string, { start, end }: Candidate): string => `\`${clip(text.slice(start, end), 80)}\``;

function readBare({ text, scan, compiled }: Reply): GateResult | undefined {
  const bare = withoutReasoning(text, scan, { start: 0, end: text.length }).trim();
  let invalid: { value: unknown } | undefined;
  for (const { value, repaired } of bareValues(bare, compiled.isLabel)) {
    const outcome = interpret(value, compiled, true);
    if (outcome.kind === 'invalid') invalid ??= outcome;
    if (outcome.kind !== 'answer') continue;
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
  const own = meant.filter(({ outcome }) => outcome?.kind !== 'echo');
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
