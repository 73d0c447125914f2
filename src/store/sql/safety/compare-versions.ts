// Where callers are not recorded, all that can be done is to compare a version or an agent with the one it replaces.

import { type Catalog, liveVersion, PRODUCTION, type PromptEntry, resolveAgent } from '../../../catalog/index.js';
import {
  bindingRisks,
  outputRisks,
  type PromptVersion,
  promotionRisks,
  type StoredAgent,
  unknownCallerRisks,
} from '../../../prompt/index.js';
import { type CallerFinding, modelFaults } from '../../../safety/index.js';
import { sameAgent } from '../catalog/agents.js';
import type { Queries } from '../db/queries.js';
import { type RecordedCaller, recentVariableNames, type UnknownCalls } from '../runs/index.js';
import type { Snapshot } from './read-affected.js';

export interface Comparisons {
  /** The prompts and agents that were compared, each with how many of its recent runs have unknown callers. */
  compared: Map<string, number>;
  /** `subject` is a prompt's name or an agent's id. */
  compareRisks: { subject: string; text: string }[];
}

interface Change {
  before: Snapshot;
  /** The state after the change, then any that a new rollout could leave. */
  futures: readonly Snapshot[];
  present: Catalog;
  found: readonly (CallerFinding & RecordedCaller)[];
  unknown: ReadonlyMap<string, UnknownCalls>;
}

export async function compareWithoutCallers(tx: Queries, change: Change): Promise<Comparisons> {
  const { before, futures, present, found, unknown } = change;
  const result: Comparisons = { compared: new Map(), compareRisks: [] };
  const working = found.filter(({ alreadyFails }) => !alreadyFails);
  const called = new Set(working.map(({ before }) => before?.name));

  for (const [index, { prompts }] of futures.entries()) {
    for (const entry of prompts) {
      for (const { from, to } of replacements(entry, present)) {
        const calls = unknown.get(from.name);
        const isRival = from.name !== entry.name;
        if (!calls && (isRival || !to || called.has(from.name))) continue;
        const reasons = to ? await versionRisks(tx, { from, to, calls }) : ['It would no longer be served.'];
        // A challenger is tried on the calls that the live version's binding brings, and must keep them if it wins.
        if (to && !isRival && (calls || index > 0)) reasons.push(...bindingRisks(from, to));
        const { name, version } = to ?? from;
        result.compared.set(from.name, calls?.runs ?? 0);
        result.compareRisks.push(...reasons.map((why) => ({ subject: name, text: `${name}@${version}: ${why}` })));
      }
    }
  }

  const calling = new Set(working.map(({ caller }) => caller.agent));
  for (const { from, to } of agentReplacements(before, futures[0] ?? before).filter(({ to }) => !calling.has(to.id))) {
    const reasons = [
      ...(from.output && to.output ? outputRisks(from.output, to.output) : []),
      ...newModelFaults(from, to),
    ];
    result.compared.set(from.id, 0);
    result.compareRisks.push(...reasons.map((why) => ({ subject: from.id, text: `The agent "${from.id}": ${why}` })));
  }
  return result;
}

/** Production's definitions that change. Only callers in another environment get one that has a label. */
function agentReplacements(before: Snapshot, after: Snapshot): Record<'from' | 'to', StoredAgent>[] {
  const was = new Map(before.agents.map((agent) => [agent.id, agent]));
  return after.agents.flatMap((to) => {
    const from = was.get(to.id);
    return from && !sameAgent(from, to) ? { from, to } : [];
  });
}

/** Each version whose calls the entry's labels now give to another, or to none. A label that is new replaces nothing. */
function replacements(entry: PromptEntry, present: Catalog): { from: PromptVersion; to?: PromptVersion }[] {
  const old = present.prompts.get(entry.name);
  const was = old && versionsByLabel(old);
  const pairs = Array.from(versionsByLabel(entry), ([label, to]) => ({ from: was?.get(label), to }));
  const [live] = pairs;
  if (live?.to?.bind && live.to.id !== live.from?.id) {
    const { agentId: id = '', agentType: type, ...scope } = live.to.bind;
    const rival = resolveAgent(present, { id, type, ...scope })?.version;
    if (rival?.name !== entry.name) pairs.push({ from: rival, to: live.to });
  }
  return pairs.flatMap(({ from, to }) =>
    from?.active && (from.id !== to?.id || !to.active) ? { from, to: to?.active ? to : undefined } : [],
  );
}

/** What each label gives, `production` first. There may be thousands of labels, and as many versions. */
function versionsByLabel(entry: PromptEntry): Map<string, PromptVersion | undefined> {
  const numbered = new Map(entry.versions.map((version) => [version.version, version]));
  const others = Object.entries(entry.labels).filter(([label]) => label !== PRODUCTION);
  return new Map([
    [PRODUCTION, liveVersion(entry)],
    ...others.map(([label, number]) => [label, numbered.get(number)] as const),
  ]);
}

async function versionRisks(
  tx: Queries,
  { from, to, calls }: { from: PromptVersion; to: PromptVersion; calls?: UnknownCalls },
): Promise<string[]> {
  let risks = promotionRisks({ live: from, next: to });
  if (risks.some(({ kind }) => kind === 'new-variable')) {
    const sentVariables = await recentVariableNames(tx, from.name, calls && calls.lastSeen + 1);
    risks = promotionRisks({ live: from, next: to, sentVariables });
  }
  return [
    ...risks.map(({ message }) => message),
    ...newModelFaults(from, to),
    ...(calls ? unknownCallerRisks(from, to) : []),
  ];
}

function newModelFaults(from: Pick<PromptVersion, 'model'>, to: typeof from): string[] {
  const known = modelFaults(from.model);
  return modelFaults(to.model).filter((fault) => !known.includes(fault));
}
