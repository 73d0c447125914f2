// Files say what should be live, but know nothing of rollouts and rollbacks. A push must not overrule those unasked.
import {
  foldScope,
  liveVersion,
  numberedVersion,
  PRODUCTION,
  type PromptEntry,
  versionAt,
} from '../../../catalog/index.js';
import type { LogEntry } from '../../../contract/index.js';
import { groupBy } from '../../../data/index.js';
import { hashContent, type PromptVersion, type StoredAgent } from '../../../prompt/index.js';
import type { RolloutPlan } from '../../../rollout/index.js';
import { sameAgent } from '../catalog/agents.js';
import { lastLogEntry, toLogEntry } from '../catalog/change-log.js';
import { readEntries } from '../catalog/entries.js';
import { chunks, type Queries } from '../db/queries.js';
import type { Promotion } from './promotion.js';
import type { Saved } from './save.js';

export const IN_ROLLOUT = 'A rollout is running.';
const REVERTED = 'The file says what is live again, but the rollout of its edit is still running, and may promote it.';

/** Whether a push started the prompt's running rollout. A file that says what is live has then been reverted. */
export async function hasPushedRollout(tx: Queries, { name, rollout }: PromptEntry): Promise<boolean> {
  return rollout !== undefined && (await lastLogEntry(tx, { name, action: 'rollout-start' }))?.release !== undefined;
}

/** Gives a function that says why a push should not make one of these promotions, if there is a reason. */
export async function readHolds(
  tx: Queries,
  promotions: readonly Promotion[],
  saved: readonly Saved[],
): Promise<(promotion: Promotion) => string | undefined> {
  const pushed = new Map(saved.map((it) => [`${it.stored.name}@${it.stored.version}`, it]));
  const judged = promotions.flatMap((promotion) => [promotion, ...carriedPartials(promotion, pushed)]);
  const names = new Set(judged.flatMap(({ entry }) => (entry.versions.length > 0 ? entry.name : [])));
  const logs = groupBy(await readRollbackHistory(tx, [...names]), ({ name }) => name);
  const inRollout = await readRolloutBindings(tx);

  function whyHeld({ entry, label, to }: Promotion): string | undefined {
    const current = versionAt(entry, label);
    if (label === PRODUCTION && entry.rollout) return to.version === current?.version ? REVERTED : IN_ROLLOUT;
    const rival = label === PRODUCTION && bindingOf(to) !== bindingOf(current) && inRollout.get(bindingOf(to));
    if (rival) return `It could take the calls of "${rival}", whose rollout is running.`;
    for (const [version, reason] of rejectedVersions(entry, label, logs.get(entry.name) ?? [])) {
      if (bringsBack(version, { to, current })) return reason;
    }
    return undefined;
  }

  function whyPartialIsHeld(partial: Promotion): string | undefined {
    const reason = whyHeld(partial);
    return reason && `It includes ${partial.to.name}@${partial.to.version}, which is held back: ${reason}`;
  }

  return (promotion) => whyHeld(promotion) ?? carriedPartials(promotion, pushed).map(whyPartialIsHeld).find(Boolean);
}

/** A version holds a copy of each partial, so promoting it releases any pushed text that the label does not serve yet. */
function carriedPartials({ entry, label, to }: Promotion, pushed: ReadonlyMap<string, Saved>): Promotion[] {
  return Object.entries(to.partials ?? {}).flatMap(([tag, { name, version, template }]) => {
    const partial = pushed.get(`${name}@${version}`);
    if (!partial) return [];
    const served = [versionAt(partial.entry, label), versionAt(entry, label)?.partials?.[tag]];
    return served.some((it) => it?.template === template) ? [] : { entry: partial.entry, label, to: partial.stored };
  });
}

/** The prompts in a rollout, by their binding. A renamed file has the same one, and would give its edit to everyone. */
async function readRolloutBindings(tx: Queries): Promise<Map<string | undefined, string>> {
  const running = await tx.selectFrom('cuecard_active_rollouts').select('name').execute();
  const entries = await readEntries(
    tx,
    running.map(({ name }) => name),
  );
  const bindings = [...entries.values()].map((entry) => [bindingOf(liveVersion(entry)), entry.name] as const);
  return new Map(bindings.filter(([binding]) => binding !== undefined));
}

function bindingOf(version: PromptVersion | undefined): string | undefined {
  if (!version?.bind) return undefined;
  const { agentId, agentType, tenant, domain, framework } = version.bind;
  return JSON.stringify([agentId, agentType, ...[tenant, domain, framework].map((scope) => foldScope(scope))]);
}

/** The label moves and rollouts, oldest first, of those prompts that ever had a rollback or a rollout. */
async function readRollbackHistory(tx: Queries, names: readonly string[]): Promise<LogEntry[]> {
  const log: LogEntry[] = [];
  for (const chunk of chunks(names)) {
    const setBack = tx
      .selectFrom('cuecard_log')
      .select('name')
      .where('name', 'in', chunk)
      .where('action', 'in', ['rollback', 'rollout-start']);
    const rows = await tx
      .selectFrom('cuecard_log')
      .selectAll()
      .where('name', 'in', setBack)
      .where('action', 'in', ['promote', 'rollback', 'rollout-start'])
      .orderBy('id')
      .execute();
    for (const row of rows) log.push(toLogEntry(row));
  }
  return log;
}

/** The versions that were rolled back or did not win a rollout, and have not had the label since, each with why. */
function rejectedVersions(entry: PromptEntry, label: string, log: readonly LogEntry[]): Map<PromptVersion, string> {
  const rejected = new Map<PromptVersion, string>();
  const reject = (number: number | undefined, reason: string): void => {
    const version = numberedVersion(entry, number);
    if (version) rejected.set(version, reason);
  };
  for (const { action, actor, version, previous, detail, label: moved } of log) {
    if (action === 'rollout-start' && label === PRODUCTION) {
      for (const challenger of (detail as { plan: RolloutPlan }).plan.challengers) {
        reject(challenger, `The rollout of version ${challenger} rolled it back, or ended without promoting it.`);
      }
    } else if (moved === label) {
      if (action === 'rollback') reject(previous, `${actor} rolled version ${previous} back.`);
      const accepted = numberedVersion(entry, version)?.hash;
      for (const other of rejected.keys()) if (other.hash === accepted) rejected.delete(other);
    }
  }
  return rejected;
}

/** An edit to a shared partial gives the rejected text a new hash, and must not carry it back in. */
function bringsBack(rejected: PromptVersion, { to, current }: { to: PromptVersion; current?: PromptVersion }): boolean {
  const ownText = (version?: PromptVersion): unknown => version && hashContent({ ...version, partials: undefined });
  return to.hash === rejected.hash || (ownText(to) === ownText(rejected) && ownText(to) !== ownText(current));
}

/** Why a push should not store this definition: the agent's last change was a rollback of it. */
export async function whyAgentIsHeld(tx: Queries, agent: StoredAgent, label?: string): Promise<string | undefined> {
  const last = await lastLogEntry(tx, { agent: agent.id, label: label ?? null });
  const { rollback, before } = last?.detail ?? {};
  return rollback && sameAgent(before as StoredAgent, agent)
    ? `${last?.actor} rolled this definition back.`
    : undefined;
}
