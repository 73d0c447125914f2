import { PRODUCTION } from '../../../catalog/index.js';
import type { SafetyFinding, SafetyReport } from '../../../contract/index.js';
import { ConflictError } from '../../../core/index.js';
import { count, remember } from '../../../data/index.js';
import type { PromptVersion } from '../../../prompt/index.js';
import { type CallerFinding, FINDING_KINDS } from '../../../safety/index.js';
import type { RecordedCaller } from '../runs/index.js';
import type { Comparisons } from './compare-versions.js';

type Found = CallerFinding & RecordedCaller;

export interface Checked extends Comparisons {
  found: Found[];
}

/** One reason to refuse a change. `subjects` are the prompts and agents that it concerns. */
interface Risk {
  text: string;
  subjects: Set<string>;
  callers: Found[];
}

const MAX_FINDINGS = 100;
const SHOWN = { risks: 20, callers: 3, names: 3 };

/** Each reason once, however many callers it is true of. */
export function risksOf({ found, compareRisks }: Checked): Risk[] {
  const risks = new Map<string, Risk>();
  const riskFor = (text: string): Risk => remember(risks, text, () => ({ text, subjects: new Set(), callers: [] }));
  for (const finding of found) {
    const { kind, before, after, caller, reasons } = finding;
    if (kind === 'unchanged' || kind === 'changed') continue;
    const samePrompt = before?.id === after?.id;
    const subject = samePrompt && caller.agent ? `The agent "${caller.agent}"` : refOf(after ?? before);
    for (const risk of reasons.map((reason) => riskFor(`${subject}: ${reason}`))) {
      risk.callers.push(finding);
      for (const name of [before?.name, after?.name, caller.agent]) if (name) risk.subjects.add(name);
    }
  }
  for (const { subject, text } of compareRisks) riskFor(text).subjects.add(subject);
  return [...risks.values()];
}

export function reportOf(checked: Checked): SafetyReport {
  const { found } = checked;
  const runs = found.reduce((total, { runs }) => total + runs, 0);
  const rank = ({ kind }: Found): number => FINDING_KINDS.indexOf(kind);
  const worstFirst = found.toSorted((a, b) => rank(b) - rank(a) || b.runs - a.runs || b.lastSeen - a.lastSeen);
  return {
    summary: summaryOf(checked, runs),
    callers: found.length,
    runs,
    findings: worstFirst.slice(0, MAX_FINDINGS).map(toFinding),
    risks: risksOf(checked).map(({ text }) => text),
  };
}

function summaryOf({ found, compared }: Checked, runs: number): string {
  const unrecorded = [...compared].flatMap(([name, runs]) => (runs === 0 ? name : []));
  const unknown = [...compared].flatMap(([name, runs]) => (runs > 0 ? name : []));
  const sentences = [
    found.length > 0 && `Checked ${count(found.length, 'kind')} of call, ${count(runs, 'run')}.`,
    unrecorded.length > 0 && `For ${listOf(unrecorded)}, no calls are recorded, so only old and new were compared.`,
    unknown.length > 0 &&
      `For ${listOf(unknown)}, some recent runs have no recorded caller, so old and new were compared in their place.`,
  ];
  return sentences.filter(Boolean).join(' ') || 'Nothing was checked: no calls are recorded that this could reach.';
}

function listOf(names: readonly string[]): string {
  const more = names.length - SHOWN.names;
  return names.slice(0, SHOWN.names).join(', ') + (more > 0 ? ` and ${count(more, 'other')}` : '');
}

function toFinding(found: Found): SafetyFinding {
  const { kind, environment, runs, lastSeen, before, after, reasons } = found;
  const caller = describeCaller(found);
  return { kind, caller, environment, runs, lastSeen, before: refOf(before), after: refOf(after), reasons };
}

function refOf(version: PromptVersion | undefined): string | null {
  return version ? `${version.name}@${version.version}` : null;
}

/** As in `agent grader, framework soc2, with ticket: string`. */
function describeCaller({ caller, environment }: RecordedCaller): string {
  const { agent, prompt, version, label, model, variables } = caller;
  const sent = Object.entries(variables).map(([name, type]) => `${name}: ${type}`);
  return [
    agent && `agent ${agent}`,
    prompt && `prompt ${[prompt, version ?? label].filter(Boolean).join('@')}`,
    environment !== PRODUCTION && `in ${environment}`,
    ...(['tenant', 'domain', 'framework'] as const).map((scope) => caller[scope] && `${scope} ${caller[scope]}`),
    model && `model ${model}`,
    caller.ownOutput && 'its own schema',
    `with ${sent.join(', ') || 'no variables'}`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** The error for a change that the check refuses. Its `safety` is the whole report. */
export function refusal(checked: Checked, safety: SafetyReport): ConflictError {
  const risks = risksOf(checked);
  const rest = (all: unknown[], shown: number, lead: string): string[] =>
    all.length > shown ? [`${lead}and ${count(all.length - shown, 'other')}`] : [];
  const lines = risks.slice(0, SHOWN.risks).flatMap(({ text, callers }) => [
    `- ${text}`,
    ...callers.slice(0, SHOWN.callers).map((found) => {
      const seen = new Date(found.lastSeen).toISOString().slice(0, 16).replace('T', ' ');
      return `    ${describeCaller(found)} (${count(found.runs, 'run')}, last ${seen} UTC)`;
    }),
    ...rest(callers, SHOWN.callers, '    '),
  ]);
  const message = [
    'This release could break callers, so nothing was changed.',
    ...lines,
    ...rest(risks, SHOWN.risks, '- '),
    safety.summary,
    'If these callers are gone or ready for it, use force (--force) to release it anyway.',
  ];
  return Object.assign(new ConflictError(message.join('\n'), { code: 'unsafe_promotion' }), { safety });
}
