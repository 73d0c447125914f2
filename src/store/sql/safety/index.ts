// Every change to what is live goes through here: `beginCheck` before it is written, and `finish` after.

import { PRODUCTION, type PromptEntry } from '../../../catalog/index.js';
import type { SafetyReport } from '../../../contract/index.js';
import { groupBy } from '../../../data/index.js';
import type { PromptVersion } from '../../../prompt/index.js';
import { type CallerFinding, checkCallers, moreSerious } from '../../../safety/index.js';
import { readAgentLabels } from '../catalog/agent-labels.js';
import { readAgents } from '../catalog/agents.js';
import { readEntries } from '../catalog/entries.js';
import type { Queries } from '../db/queries.js';
import { calledAtLatest } from '../runs/index.js';
import { compareWithoutCallers } from './compare-versions.js';
import { readAffected, type Snapshot } from './read-affected.js';
import { type Checked, refusal, reportOf, risksOf } from './report.js';

export interface Check {
  /** The named prompts, as they are before the change. */
  entries: ReadonlyMap<string, PromptEntry>;
  /**
   * Judges what has been logged since the check began. It throws if that is unsafe, which undoes the transaction.
   * The versions that were `added` meanwhile are not read back.
   */
  finish(options: { force?: boolean; added?: readonly PromptVersion[] }): Promise<SafetyReport>;
  /** The same findings for a rollback, which is never refused. */
  report(): Promise<SafetyReport>;
}

interface Subjects {
  names?: readonly string[];
  agents?: readonly string[];
  /** The named prompts, if the caller has just read them. */
  entries?: Check['entries'];
}

/** Call it inside `changeCatalog`, with every prompt and agent that may be changed. */
export async function beginCheck(tx: Queries, subjects: Subjects): Promise<Check> {
  const { names = [], agents: ids = [] } = subjects;
  const entries = subjects.entries ?? (await readEntries(tx, names));
  const agents = await readAgents(tx, ids);
  const agentLabels = await readAgentLabels(tx, ids);
  const since = await lastLogId(tx);

  async function check(followed: string[], added: readonly PromptVersion[] = []): Promise<Checked> {
    const logged = await selectChangesAfter(tx, since, followed).select(['name', 'agent']).distinct().execute();
    const names = logged.flatMap(({ name }) => name ?? []);
    const ids = logged.flatMap(({ agent }) => agent ?? []);
    const before = {
      prompts: names.flatMap((name) => entries.get(name) ?? []),
      agents: ids.flatMap((id) => agents.get(id) ?? []),
      agentLabels: ids.flatMap((id) => agentLabels.get(id) ?? []),
    };
    return checkChange(tx, before, {
      prompts: [...(await readEntries(tx, names, new Map(added.map((it) => [it.id, it])))).values()],
      agents: [...(await readAgents(tx, ids)).values()],
      agentLabels: [...(await readAgentLabels(tx, ids)).values()],
    });
  }

  return {
    entries,
    report: async () => reportOf(await check(await calledAtLatest(tx, names))),
    async finish({ force, added }) {
      const followed = await calledAtLatest(tx, names);
      const checked = await check(followed, added);
      const report = reportOf(checked);
      if (report.risks.length > 0 && !force) throw refusal(checked, report);
      await logOverride(tx, checked, { since, followed });
      return report;
    },
  };
}

interface Move {
  entry: PromptEntry;
  label: string;
  version: number | null;
}

/** What the safety check would find if a label gave this version, or with null were removed. It writes nothing. */
export async function previewMove(tx: Queries, move: Move): Promise<SafetyReport> {
  return reportOf(await checkMove(tx, move));
}

/** The same, with every finding. */
export async function checkMove(tx: Queries, { entry, label, version }: Move): Promise<Checked> {
  const { [label]: _, ...others } = entry.labels;
  const labels = version === null ? others : { ...others, [label]: version };
  const after = { ...entry, labels, rollout: label === PRODUCTION ? undefined : entry.rollout };
  const only = (prompt: PromptEntry): Snapshot => ({ prompts: [prompt], agents: [], agentLabels: [] });
  return checkChange(tx, only(entry), only(after));
}

async function checkChange(tx: Queries, before: Snapshot, after: Snapshot): Promise<Checked> {
  const futures = [after, ...afterEachWin(before, after)];
  const { callers, unknown, catalogOf } = await readAffected(tx, before, after);
  const present = catalogOf(before);
  const futureFindings = await Promise.all(
    futures.map((future) => checkCallers({ before: present, after: catalogOf(future) }, callers)),
  );
  const found = callers.map(({ caller, environment, runs, lastSeen }, index) => {
    const worst = futureFindings.map((findings) => findings[index] as CallerFinding).reduce(moreSerious);
    return { caller, environment, runs, lastSeen, ...worst };
  });
  return { found, ...(await compareWithoutCallers(tx, { before, futures, present, found, unknown })) };
}

/** A rollout that starts may promote a challenger by itself. These are the states that it could leave. */
function afterEachWin(before: Snapshot, after: Snapshot): Snapshot[] {
  const running = new Set(before.prompts.map(({ rollout }) => rollout?.id));
  const challengers = ({ rollout }: PromptEntry): number[] =>
    rollout && !running.has(rollout.id) ? rollout.arms.map(({ version }) => version) : [];
  const most = after.prompts.reduce((count, entry) => Math.max(count, challengers(entry).length), 0);
  return Array.from({ length: most }, (_, index) => ({
    ...after,
    prompts: after.prompts.map((entry) => {
      const winner = challengers(entry)[index];
      if (winner === undefined) return entry;
      return { ...entry, labels: { ...entry.labels, [PRODUCTION]: winner }, rollout: undefined };
    }),
  }));
}

async function lastLogId(tx: Queries): Promise<number> {
  const last = await tx.selectFrom('cuecard_log').select('id').orderBy('id', 'desc').limit(1).executeTakeFirst();
  return last?.id ?? 0;
}

/** A save changes nothing that is live, unless the prompt is one of `followed`. */
function selectChangesAfter(tx: Queries, id: number, followed: string[]) {
  return tx
    .selectFrom('cuecard_log')
    .where('id', '>', id)
    .where((eb) => eb.or([eb('action', '<>', 'save'), ...(followed.length > 0 ? [eb('name', 'in', followed)] : [])]));
}

/** Marks the log entries of a forced change, each with the risks that concern its prompt or agent. */
async function logOverride(
  tx: Queries,
  checked: Checked,
  { since, followed }: { since: number; followed: string[] },
): Promise<void> {
  const concerning = risksOf(checked).flatMap(({ text, subjects }) =>
    [...subjects].map((subject) => ({ subject, text })),
  );
  if (concerning.length === 0) return;
  const bySubject = groupBy(concerning, ({ subject }) => subject);
  const entries = await selectChangesAfter(tx, since, followed).select(['id', 'name', 'agent', 'detail']).execute();
  for (const { id, name, agent, detail } of entries) {
    const risks = bySubject.get(name ?? agent ?? '')?.map(({ text }) => text);
    if (!risks) continue;
    const marked = { forced: true, detail: JSON.stringify({ ...JSON.parse(detail ?? '{}'), risks }) };
    await tx.updateTable('cuecard_log').set(marked).where('id', '=', id).execute();
  }
}
