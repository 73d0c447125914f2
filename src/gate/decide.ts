import { bareValues } from './bare-value.js';
import { type Candidate, findCandidates } from './candidates.js';
import { contextOf, framingRepairs, isExample, isFragment, isPunctuation, withoutReasoning } from './context.js';
import { interpret, type Target } from './interpret.js';
import { isExact } from './json.js';
import { lossyNumber } from './read-json.js';
import { clip, type GateResult, type Rejection, type Repair, reject } from './result.js';
import { type Answer, differsFrom, isAttempt, type Judged, type Reply } from './rivals.js';
import { JSON_NUMBER } from './syntax.js';

/** Finds the one answer in a reply. Anything else in it that could be the answer makes it a rejection. */
export function decide(text: string, target: Target): GateResult {
  const passages = findCandidates(text, target.isLabel);
  if (!passages.ok) return passages;
  const reply = { text, passages, target };
  const { candidates } = passages;
  const soleContext = candidates.length === 1 ? contextOf(text, passages, candidates[0] as Candidate) : undefined;
  const alone = soleContext?.alone === true;

  const judged = candidates.map(
    (candidate): Judged => ({
      candidate,
      outcome: 'value' in candidate ? interpret(candidate.value, target, alone) : undefined,
    }),
  );
  const answer = judged.find(
    (each): each is Answer => each.outcome?.kind === 'answer' && (alone || !isPunctuation(text, each.candidate)),
  );
  if (!answer) return readBare(reply) ?? whyNot(judged, reply, alone);

  const context = soleContext ?? contextOf(text, passages, answer.candidate);
  if (!alone) {
    const differs = differsFrom(answer, reply);
    const rival = judged.find((other) => other !== answer && differs(other));
    if (rival) {
      const [first, second] = [answer, rival].map(({ candidate }) => excerpt(text, candidate));
      return reject('conflict', `The reply holds more than one answer: ${first} and ${second}. Give exactly one.`);
    }
    if (isFragment(context)) {
      return reject(
        'syntax',
        'The JSON seems to be a piece of a larger value. Give one whole value, and nothing else.',
      );
    }
    if (isExample(context) && judged.filter(({ outcome }) => outcome?.kind === 'answer').length === 1) {
      return reject('no_answer', 'The JSON reads as an example. Give the answer itself, and nothing else.');
    }
  }
  let repairs = framingRepairs(context, passages);
  for (const more of [answer.candidate.repairs, answer.outcome.repairs])
    if (more.length > 0) repairs = repairs.concat(more);
  return { ok: true, value: answer.outcome.value, repairs };
}

const excerpt = (text: string, { start, end }: Candidate): string => `\`${clip(text.slice(start, end), 80)}\``;

function readBare({ text, passages, target }: Reply): GateResult | undefined {
  const bare = withoutReasoning(text, passages, { start: 0, end: text.length }).trim();
  let misfit: { value: unknown } | undefined;
  for (const { value, repaired } of bareValues(bare, target.isLabel)) {
    const outcome = interpret(value, target, true);
    if (outcome.kind === 'misfit') misfit ??= outcome;
    if (outcome.kind !== 'answer') continue;
    const repairs: Repair[] = framingRepairs({ before: '', after: '', alone: true }, passages);
    if (repaired) repairs.push({ kind: 'bare_value', path: '' });
    return { ok: true, value: outcome.value, repairs: [...repairs, ...outcome.repairs] };
  }
  if (JSON_NUMBER.test(bare) && !isExact(bare, Number(bare))) return reject('lossy_number', lossyNumber(bare));
  return misfit && rejectMisfit(misfit.value, target);
}

function rejectMisfit(value: unknown, { validator }: Target): Rejection | undefined {
  const issues = validator.explain(value);
  return issues.length > 0 ? { ok: false, issues } : undefined;
}

/** The reasons of the candidate most likely meant as the answer: the last attempt, else the last that is no citation. */
function whyNot(judged: Judged[], reply: Reply, alone: boolean): Rejection {
  const meant = judged.filter(({ candidate }) => alone || !isPunctuation(reply.text, candidate));
  const own = meant.filter(({ outcome }) => outcome?.kind !== 'echo');
  const { candidate, outcome } = own.findLast((each) => isAttempt(each.candidate, reply)) ?? own.at(-1) ?? {};
  if (candidate && 'issue' in candidate) return { ok: false, issues: [candidate.issue] };
  const rejection = outcome?.kind === 'misfit' && rejectMisfit(outcome.value, reply.target);
  if (rejection) return rejection;
  if (own.length < meant.length) {
    return reject('schema_echo', 'The reply repeats the schema. Give a value that fits it instead.');
  }
  const { options, types } = reply.target.root;
  const wanted = options
    ? `exactly one of ${clip(JSON.stringify(options).slice(1, -1), 400)}`
    : `one JSON ${types ? [...types].join(' or ') : 'value'} that fits the schema`;
  return reject('no_answer', `The reply holds no clear answer. Give ${wanted}, and nothing else.`);
}
