import { labelledVersion, liveVersion, numberedVersion, PRODUCTION, type PromptEntry } from '../../../catalog/index.js';
import type { CheckedInput, LogEntry, Output } from '../../../contract/index.js';
import { ConflictError, NotFoundError } from '../../../core/index.js';
import type { PromptVersion, StoredAgent } from '../../../prompt/index.js';
import { type AgentChange, changeAgents, readAgentsAt, sameAgent } from '../catalog/agents.js';
import { findLogEntries } from '../catalog/change-log.js';
import type { LabelMove } from '../catalog/labels.js';
import type { Queries } from '../db/queries.js';
import { endRollout } from '../rollouts/index.js';
import { beginCheck } from '../safety/index.js';
import { setActive } from './activation.js';
import { applyMoves } from './promotion.js';
import { authorOfRelease } from './push.js';

interface RollbackPlan {
  moves: LabelMove[];
  agents: AgentChange[];
  activate: PromptVersion[];
  deactivate: PromptVersion[];
  /** The prompts whose rollouts the release started, and that still run. */
  rollouts: string[];
  /** What has changed again since the release, and would be overwritten. */
  changedSince: string[];
}

export async function rollbackRelease(
  tx: Queries,
  { id, force, ...author }: CheckedInput<'POST /releases/rollback'>,
): Promise<Output<'POST /releases/rollback'>> {
  const by = authorOfRelease(author);

  const log = await findLogEntries(tx, { release_id: id });
  if (log.length === 0) {
    throw new NotFoundError('release', `The store has no release "${id}". \`cuecard log\` shows their ids.`);
  }

  const ids = log.flatMap(({ agent }) => agent ?? []);
  const check = await beginCheck(tx, { names: log.flatMap(({ name }) => name ?? []), agents: ids });
  // One release changes agents under one label.
  const stored = await readAgentsAt(tx, ids, log.find(({ agent }) => agent !== undefined)?.label);
  const { moves, agents, activate, deactivate, rollouts, changedSince } = planRollback(log, check.entries, stored);
  if (changedSince.length > 0 && !force) {
    throw new ConflictError(
      `Since release ${id}, these have changed again: ${changedSince.join(', ')}. ` +
        'Roll the later change back first, or use force (--force) to undo it too.',
    );
  }
  for (const name of rollouts) await endRollout(tx, name, `${by.actor} rolled its release back.`, by);
  await setActive(tx, activate, { active: true, by });
  const labels = await applyMoves(tx, moves, by);
  await setActive(tx, deactivate, { active: false, by });
  await changeAgents(tx, agents, by);
  const changed = moves.length + agents.length + activate.length + deactivate.length + rollouts.length > 0;
  return {
    release: changed ? by.release : null,
    labels,
    agents: agents.map((agent) => agent.id),
    safety: await check.report(),
  };
}

/** Leaves out whatever is already as it was before the release, so that rolling back twice does no harm. */
function planRollback(
  log: readonly LogEntry[],
  entries: ReadonlyMap<string, PromptEntry>,
  agents: ReadonlyMap<string, StoredAgent>,
): RollbackPlan {
  const plan: RollbackPlan = { moves: [], agents: [], activate: [], deactivate: [], rollouts: [], changedSince: [] };
  for (const change of log) {
    const entry = entries.get(change.name ?? '');
    if (change.agent !== undefined)
      undoAgent(plan, { id: change.agent, label: change.label }, { ...change.detail, now: agents.get(change.agent) });
    else if (entry && change.label !== undefined) undoMove(plan, entry, { ...change, label: change.label });
    else if (entry && change.action === 'rollout-start') undoRollout(plan, entry, change);
    else if (entry) {
      const version = numberedVersion(entry, change.version);
      if (change.action === 'deactivate' && version?.active === false) plan.activate.push(version);
      if (change.action === 'activate' && version?.active) plan.deactivate.push(version);
    }
  }
  const moved = new Set(plan.moves.map(({ entry, label }) => `${entry.name}@${label}`));
  const keepsLabel = ({ name, version }: PromptVersion): boolean =>
    Object.entries(entries.get(name)?.labels ?? {}).some(
      ([label, at]) => at === version && !moved.has(`${name}@${label}`),
    );
  return { ...plan, deactivate: plan.deactivate.filter((version) => !keepsLabel(version)) };
}

function undoMove(
  plan: RollbackPlan,
  entry: PromptEntry,
  { action, label, version, previous, detail }: LogEntry & { label: string },
): void {
  const now = labelledVersion(entry, label)?.version;
  const before = detail?.newLabel ? undefined : previous;
  if (now === before || (now === previous && now !== version)) return;
  const target = numberedVersion(entry, previous);
  if (before !== undefined && !target) {
    throw new NotFoundError('version', `${entry.name}@${before} has been deleted, so ${label} cannot go back to it.`);
  }
  if (now !== version) plan.changedSince.push(`${entry.name}@${label}`);
  // A label never points at an inactive version. One that was pruned with its label is no surprise; any other is.
  if (target && !target.active && version !== undefined) {
    plan.changedSince.push(`${entry.name}@${target.version} (deactivated)`);
    if (!plan.activate.includes(target)) plan.activate.push(target);
  }
  // Where no label was, none is left, unless a version seeded since would then go live in place of the earlier one.
  const unlabelled = entry.versions.findLast(({ active, draft }) => active && !draft);
  const to = before ?? (target && unlabelled !== target ? target.version : null);
  // Undoing a rollback moves forward again, and so can be rolled back.
  plan.moves.push({ entry, label, version: to, action: action === 'rollback' ? 'promote' : 'rollback' });
}

function undoRollout(plan: RollbackPlan, entry: PromptEntry, { version, previous, detail }: LogEntry): void {
  if (entry.rollout?.id === detail?.rollout) plan.rollouts.push(entry.name);
  else if (liveVersion(entry)?.version === version && numberedVersion(entry, previous)?.active) {
    plan.moves.push({ entry, label: PRODUCTION, version: previous ?? null, action: 'rollback' });
  } else if (liveVersion(entry)?.version !== previous) plan.changedSince.push(`${entry.name}@${PRODUCTION}`);
}

function undoAgent(
  plan: RollbackPlan,
  { id, label }: Pick<AgentChange, 'id' | 'label'>,
  states: Partial<Record<'before' | 'after' | 'now', StoredAgent>> & { rollback?: boolean },
): void {
  const { before, after, now, rollback } = states;
  if (sameAgent(now, before)) return;
  if (!sameAgent(now, after)) plan.changedSince.push(`the agent "${id}"`);
  plan.agents.push({ id, label, before: now, after: before, rollback: !rollback });
}
