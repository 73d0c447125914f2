import { randomBytes } from 'node:crypto';
import { isSeeded, liveVersion, PRODUCTION, type PromptEntry, versionAt } from '../../../catalog/index.js';
import type { Authorship, CheckedInput, LabelChange, PushResult } from '../../../contract/index.js';
import { CuecardError, InputError } from '../../../core/index.js';
import { isPartialName, type StoredAgent } from '../../../prompt/index.js';
import { type AgentChange, agentLabel, changeAgents, readAgents, readAgentsAt, sameAgent } from '../catalog/agents.js';
import { findLogEntries, lastLogEntry } from '../catalog/change-log.js';
import { requireUsable } from '../catalog/entries.js';
import type { LabelMove } from '../catalog/labels.js';
import { type Author, authorOf } from '../db/author.js';
import { chunks, type Queries } from '../db/queries.js';
import { endRollout, startRollout } from '../rollouts/index.js';
import { beginCheck } from '../safety/index.js';
import { setActive } from './activation.js';
import { hasPushedRollout, IN_ROLLOUT, readHolds, whyAgentIsHeld } from './held-back.js';
import { applyMoves, type Promotion } from './promotion.js';
import { leadingSubmissions, type Saved, saveVersions, toSubmissions } from './save.js';

type PushInput = CheckedInput<'POST /prompts/push'>;

/** A push's options, and what it has held back so far. */
interface Push extends PushInput {
  by: Author & { release: string };
  held: PushResult['held'];
}

export async function pushBatch(tx: Queries, input: PushInput): Promise<PushResult> {
  const label = input.label ?? (input.rollout ? PRODUCTION : undefined);
  const push: Push = { ...input, label, by: authorOfRelease(input), held: [] };
  const submissions = toSubmissions(push.batch);
  refuseConflictingOptions(push);

  const names = submissions.map(({ name }) => name);
  const gone = push.prune ? await namesGone(tx, new Set(names), push.source) : [];
  const check = await beginCheck(tx, { names: [...names, ...gone], agents: push.batch.agents.map(({ id }) => id) });
  const { entries } = check;
  const agents = await pushAgents(tx, push.batch.agents, push);
  const saved = await saveVersions(tx, submissions, { ...push, entries });
  const promotions = await planLabels(tx, saved, push);
  const moves = promotions.filter((promotion) => !needsRollout(promotion, push)).map(toMove);
  const promoted = await applyMoves(tx, moves, push.by);
  // A prompt's source decides what a later release prunes, so a push that leaves production alone sets it only on new ones.
  const owned = saved.filter(({ entry }) => changesProduction(push) || entry.versions.length === 0);
  await setSource(tx, owned, push.source);
  const retiring = gone.flatMap((name) => entries.get(name) ?? []);
  const pruned = await prune(tx, retiring, push);
  const rollouts = await startRollouts(tx, promotions, push);
  const labels = [...promoted, ...pruned.labels];
  const released =
    labels.length + pruned.names.length + rollouts.length > 0 ||
    agents.some(({ change }) => change === 'created' || change === 'updated');
  const added = saved.flatMap(({ stored, created }) => (created ? stored : []));
  return {
    release: released && !push.dryRun ? push.by.release : null,
    dryRun: push.dryRun,
    prompts: saved.map(({ stored: { name, version, hash }, created }) => ({ name, version, hash, created })),
    agents,
    labels,
    pruned: pruned.names,
    rollouts,
    held: push.held,
    safety: await check.finish({ ...push, added }),
  };
}

function toMove({ entry, label, to }: Promotion): LabelMove {
  return { entry, label, version: to.version, hash: to.hash, action: 'promote' };
}

function refuseConflictingOptions({ batch, label, release, prune, rollout }: Push): void {
  if (rollout && (label !== PRODUCTION || !release)) {
    throw new InputError(
      'A rollout is a release to production. Leave out the label and `release: false` (--no-release).',
    );
  }
  if (!release && (label ?? (prune && PRODUCTION)) === PRODUCTION) {
    throw new InputError(
      `A push that does not release cannot ${label ? 'move production' : 'prune'}, which changes what is live. ` +
        'Give another label, such as staging.',
    );
  }
  if (prune && batch.prompts.length + batch.imports.length === 0) {
    throw new InputError('A push with no prompts cannot prune: it would retire them all. Check the path.');
  }
}

/** A push to any other label changes nothing that production resolves. */
function changesProduction({ release, label = PRODUCTION }: Push): boolean {
  return release && label === PRODUCTION;
}

export function authorOfRelease(options: Authorship): Author & { release: string } {
  return { ...authorOf(options), release: `rel_${randomBytes(6).toString('hex')}` };
}

async function pushAgents(tx: Queries, agents: StoredAgent[], push: Push): Promise<PushResult['agents']> {
  const ids = agents.map(({ id }) => id);
  const label = agentLabel(push.label);
  const stored = await readAgentsAt(tx, ids, label);
  // A label with no definition of its own gives production's.
  const inherited = label === undefined ? stored : await readAgents(tx, ids);
  const mayChange = push.release || label !== undefined;
  const changes: AgentChange[] = [];
  const results: PushResult['agents'] = [];
  for (const after of agents) {
    const { id } = after;
    const before = stored.get(id);
    const served = before ?? inherited.get(id);
    if (sameAgent(served, after)) {
      results.push({ id, change: 'unchanged' });
      continue;
    }
    const reason = mayChange && push.hold && (await whyAgentIsHeld(tx, after, label));
    if (reason) push.held.push({ kind: 'agent', name: id, version: null, reason });
    const held = reason || !mayChange;
    if (!held) changes.push({ id, label, before, after });
    results.push({ id, change: held ? 'held' : served ? 'updated' : 'created' });
  }
  await changeAgents(tx, changes, push.by);
  return results;
}

/** The labels that a push has to move. A pruned prompt whose file is back is reactivated, and counts as new. */
async function planLabels(tx: Queries, saved: readonly Saved[], push: Push): Promise<Promotion[]> {
  const leading = new Set(leadingSubmissions(saved.map(({ submission }) => submission)).values());
  const selfLabelled = new Set(saved.filter(({ submission }) => submission.labels).map(({ entry }) => entry.name));
  const pushedOrNone = push.label === undefined ? [] : [push.label];
  const wanted = new Map<string, Promotion>();
  const revivable = new Set<Promotion['to']>();

  for (const { submission, entry, stored: to, created } of saved) {
    const leads = leading.has(submission);
    if (leads && push.release && submission.version === undefined && (await wasPruned(tx, entry))) revivable.add(to);
    const isNew = revivable.has(to) || (entry.versions.length === 0 && !selfLabelled.has(entry.name));

    const own = submission.labels ?? [];
    const labels = [
      ...(created ? own : await labelsNeverSet(tx, to, own)),
      ...(leads && isNew ? [PRODUCTION] : []),
      ...(leads ? pushedOrNone : []),
    ];
    for (const label of labels) {
      if (label === PRODUCTION && !changesProduction(push)) continue;
      const stays = versionAt(entry, label)?.version === to.version;
      if (stays && !(label === PRODUCTION && (await hasPushedRollout(tx, entry)))) continue;
      wanted.set(`${entry.name}@${label}`, { entry, label, to });
    }
  }

  const promotions = push.hold ? await holdBack(tx, [...wanted.values()], { ...push, saved }) : [...wanted.values()];
  const revived = new Set(promotions.map(({ to }) => to).filter((to) => revivable.has(to)));
  await setActive(tx, [...revived], { active: true, by: push.by });
  for (const { entry, to } of promotions) {
    if (entry.versions.includes(to) && !revived.has(to)) requireUsable(entry, to.version);
  }
  return promotions;
}

/** The promotions that would neither end a rollout nor undo a rollback. The others are added to `held`. */
async function holdBack(
  tx: Queries,
  promotions: Promotion[],
  { held, saved }: Push & { saved: readonly Saved[] },
): Promise<Promotion[]> {
  const whyHeld = await readHolds(tx, promotions, saved);
  return promotions.filter((promotion) => {
    const reason = whyHeld(promotion);
    if (reason) held.push({ kind: 'prompt', name: promotion.to.name, version: promotion.to.version, reason });
    return !reason;
  });
}

/** A new prompt has nothing to be compared with, and a partial is tried through the prompts that pin it. */
function needsRollout({ entry, label, to }: Promotion, { rollout }: Push): boolean {
  const live = liveVersion(entry);
  const replaces = live?.active && live.version !== to.version;
  return Boolean(rollout && label === PRODUCTION && replaces && !isPartialName(entry.name));
}

async function startRollouts(tx: Queries, promotions: Promotion[], push: Push): Promise<PushResult['rollouts']> {
  const { rollout, by } = push;
  const started: PushResult['rollouts'] = [];
  for (const { entry, to } of promotions.filter((promotion) => needsRollout(promotion, push))) {
    const { name, version } = to;
    if (entry.rollout?.arms.some((arm) => arm.version === version)) continue;
    try {
      await endRollout(tx, name, `${by.actor} pushed version ${version}.`, by);
      await startRollout(tx, { ...(rollout === true ? {} : rollout), name, version }, by);
    } catch (error) {
      if (error instanceof CuecardError) error.message = `"${name}": ${error.message}`;
      throw error;
    }
    started.push({ name, version });
  }
  return started;
}

/** Importing again must not put back a label that someone has moved since. */
async function labelsNeverSet(tx: Queries, { name, version }: Saved['stored'], labels: string[]): Promise<string[]> {
  if (labels.length === 0) return [];
  const given = await findLogEntries(tx, { name, version, action: 'promote' });
  return labels.filter((label) => !given.some((row) => row.label === label));
}

/** Notes which set of files the prompts came from. Only that set may prune them; imported prompts belong to none. */
async function setSource(tx: Queries, saved: readonly Saved[], source: string): Promise<void> {
  const rows = saved.flatMap(({ submission: { name, version } }) => (version === undefined ? { name, source } : []));
  for (const chunk of chunks(rows)) {
    await tx
      .insertInto('cuecard_sources')
      .values(chunk)
      .onConflict((conflict) =>
        conflict.column('name').doUpdateSet({ source }).where('cuecard_sources.source', '<>', source),
      )
      .execute();
  }
}

/** The source's prompts that are not in `kept`. */
async function namesGone(tx: Queries, kept: ReadonlySet<string>, source: string): Promise<string[]> {
  const owned = await tx.selectFrom('cuecard_sources').select('name').where('source', '=', source).execute();
  return owned.map(({ name }) => name).filter((name) => !kept.has(name));
}

/**
 * Retires the prompts whose files are gone: their labels go and their versions are deactivated. A push to
 * any label but `production` takes away only that label. Prompts that SQL seeded are their migrations' to retire.
 */
async function prune(
  tx: Queries,
  gone: readonly PromptEntry[],
  { label = PRODUCTION, by, hold, held }: Push,
): Promise<{ names: string[]; labels: LabelChange[] }> {
  const whole = label === PRODUCTION;
  const entries = gone
    .filter(({ versions }) => !versions.some(isSeeded))
    .filter(({ versions, labels }) => (whole ? versions.some(({ active }) => active) : Object.hasOwn(labels, label)))
    // A prompt that only another label serves is that label's to prune.
    .filter((entry) => !whole || liveVersion(entry) || Object.keys(entry.labels).length === 0)
    .filter(({ name, rollout }) => {
      const isHeld = hold && whole && rollout;
      if (isHeld) held.push({ kind: 'prompt', name, version: null, reason: IN_ROLLOUT });
      return !isHeld;
    });

  const moves = entries.flatMap((entry) =>
    (whole ? Object.keys(entry.labels) : [label]).map(
      (label): LabelMove => ({ entry, label, version: null, action: 'remove-label' }),
    ),
  );
  const labels = await applyMoves(tx, moves, by);
  const retired = whole ? entries.flatMap(({ versions }) => versions) : [];
  await setActive(tx, retired, { active: false, by });
  return { names: entries.map(({ name }) => name), labels };
}

/** Whether a release retired the prompt, as opposed to someone deactivating it on purpose. */
async function wasPruned(tx: Queries, { name, versions }: PromptEntry): Promise<boolean> {
  if (versions.length === 0 || versions.some(({ active }) => active)) return false;
  const last = await lastLogEntry(tx, { name, version: versions.at(-1)?.version, action: 'deactivate' });
  return last?.release !== undefined;
}
