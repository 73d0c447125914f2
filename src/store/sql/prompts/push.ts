import { randomBytes } from 'node:crypto';
import { isSeeded, PRODUCTION, type PromptEntry, versionAt } from '../../../catalog/index.js';
import type { Authorship, LabelChange, PushResult, StoreHandlers } from '../../../contract/index.js';
import { InputError } from '../../../core/index.js';
import type { StoredAgent } from '../../../prompt/index.js';
import { changeAgents, readAgents, sameAgent } from '../catalog/agents.js';
import { readEntries, requireUsable } from '../catalog/entries.js';
import type { LabelMove } from '../catalog/labels.js';
import { type Author, authorOf } from '../db/author.js';
import type { Database } from '../db/database.js';
import { chunks, type Queries } from '../db/queries.js';
import { setActive } from './activation.js';
import { applyMoves, type Promotion, promoteAll } from './promotion.js';
import { leadingSubmissions, type Saved, saveVersions, toSubmissions } from './save.js';

export function pushHandler(db: Database): Pick<StoreHandlers['prompts'], 'push'> {
  return {
    async push({ batch, label, release: mayRelease, dryRun, prune: prunes, source, force, ...author }) {
      const submissions = toSubmissions(batch);
      if (!mayRelease && (label ?? (prunes && PRODUCTION)) === PRODUCTION) {
        throw new InputError(
          `A push that does not release cannot ${label ? 'move production' : 'prune'}, which changes what is live. ` +
            'Give another label, such as staging.',
        );
      }
      if (prunes && submissions.length === 0) {
        throw new InputError('A push with no prompts cannot prune: it would retire them all. Check the path.');
      }
      const push = { by: authorOfRelease(author), label, mayRelease, force, source };

      async function apply(tx: Queries): Promise<PushResult> {
        const names = submissions.map(({ name }) => name);
        const agents = await pushAgents(tx, batch.agents, push);
        const saved = await saveVersions(tx, submissions, { ...push, entries: await readEntries(tx, names) });
        const promoted = await promoteAll(tx, await planLabels(tx, saved, push), push);
        // A prompt's source decides what a later release prunes, so a push that may not release sets it only on new ones.
        const owned = saved.filter(({ entry }) => mayRelease || entry.versions.length === 0);
        await setSource(tx, owned, source);
        const pruned = prunes ? await prune(tx, new Set(names), push) : { names: [], labels: [] };
        const labels = [...promoted, ...pruned.labels];
        const released =
          labels.length + pruned.names.length > 0 ||
          agents.some(({ change }) => change === 'created' || change === 'updated');
        return {
          release: released && !dryRun ? push.by.release : null,
          dryRun,
          prompts: saved.map(({ stored: { name, version, hash }, created }) => ({ name, version, hash, created })),
          agents,
          labels,
          pruned: pruned.names,
        };
      }

      return db.changeCatalog(apply, { dryRun });
    },
  };
}

export function authorOfRelease(options: Authorship): Author & { release: string } {
  return { ...authorOf(options), release: `rel_${randomBytes(6).toString('hex')}` };
}

async function pushAgents(
  tx: Queries,
  agents: StoredAgent[],
  { mayRelease, by }: ReleasePolicy,
): Promise<PushResult['agents']> {
  const stored = await readAgents(
    tx,
    agents.map(({ id }) => id),
  );
  const changes = agents.map((after) => ({ id: after.id, before: stored.get(after.id), after }));
  if (mayRelease)
    await changeAgents(
      tx,
      changes.filter(({ before, after }) => !sameAgent(before, after)),
      by,
    );
  return changes.map(({ id, before, after }) => {
    if (sameAgent(before, after)) return { id, change: 'unchanged' };
    if (!mayRelease) return { id, change: 'held' };
    return { id, change: before ? 'updated' : 'created' };
  });
}

export interface ReleasePolicy {
  by: Author;
  label?: string;
  mayRelease: boolean;
}

/** The labels that a push has to move. A pruned prompt whose file is back is reactivated, and counts as new. */
async function planLabels(tx: Queries, saved: readonly Saved[], policy: ReleasePolicy): Promise<Promotion[]> {
  const { by, label: pushed, mayRelease } = policy;
  const leading = new Set(leadingSubmissions(saved.map(({ submission }) => submission)).values());
  const selfLabelled = new Set(saved.filter(({ submission }) => submission.labels).map(({ entry }) => entry.name));
  const pushedOrNone = pushed === undefined ? [] : [pushed];
  const promotions = new Map<string, Promotion>();

  for (const { submission, entry, stored, created } of saved) {
    const leads = leading.has(submission);
    const revived = leads && mayRelease && submission.version === undefined && (await wasPruned(tx, entry));
    if (revived) await setActive(tx, [stored], { active: true, by });
    const to = revived ? { ...stored, active: true } : stored;
    const isNew = revived || (entry.versions.length === 0 && !selfLabelled.has(entry.name));

    const own = submission.labels ?? [];
    const labels = [
      ...(created ? own : await labelsNeverSet(tx, stored, own)),
      ...(leads && isNew ? [PRODUCTION] : []),
      ...(leads ? pushedOrNone : []),
    ];
    for (const label of labels) {
      if ((label === PRODUCTION && !mayRelease) || versionAt(entry, label)?.version === to.version) continue;
      if (!created) requireUsable({ ...entry, versions: [to] }, to.version);
      promotions.set(`${entry.name}@${label}`, { entry, label, to });
    }
  }
  return [...promotions.values()];
}

/** Importing again must not put back a label that someone has moved since. */
async function labelsNeverSet(tx: Queries, { name, version }: Saved['stored'], labels: string[]): Promise<string[]> {
  if (labels.length === 0) return [];
  const given = await tx
    .selectFrom('cuecard_log')
    .select('label')
    .where((eb) => eb.and({ name, version, action: 'promote' }))
    .execute();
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

/**
 * Retires the source's prompts that are not in `kept`: their labels go and their versions are deactivated. A push to
 * any label but `production` takes away only that label. Prompts that SQL seeded are their migrations' to retire.
 */
export async function prune(
  tx: Queries,
  kept: ReadonlySet<string>,
  { source, label = PRODUCTION, by }: { source: string; label?: string; by: Author },
): Promise<{ names: string[]; labels: LabelChange[] }> {
  const owned = await tx.selectFrom('cuecard_sources').select('name').where('source', '=', source).execute();
  const gone = await readEntries(
    tx,
    owned.map(({ name }) => name).filter((name) => !kept.has(name)),
  );
  const whole = label === PRODUCTION;
  const entries = [...gone.values()]
    .filter(({ versions }) => !versions.some(isSeeded))
    .filter(({ versions, labels }) => (whole ? versions.some(({ active }) => active) : Object.hasOwn(labels, label)));

  const moves = entries.flatMap((entry) =>
    (whole ? Object.keys(entry.labels) : [label]).map(
      (label): LabelMove => ({ entry, label, version: null, action: 'remove-label' }),
    ),
  );
  const labels = await applyMoves(tx, moves, by);
  if (whole)
    await setActive(
      tx,
      entries.flatMap(({ versions }) => versions),
      { active: false, by },
    );
  return { names: entries.map(({ name }) => name), labels };
}

/** Whether a release retired the prompt, as opposed to someone deactivating it on purpose. */
async function wasPruned(tx: Queries, { name, versions }: PromptEntry): Promise<boolean> {
  if (versions.length === 0 || versions.some(({ active }) => active)) return false;
  const last = await tx
    .selectFrom('cuecard_log')
    .select('release_id')
    .where((eb) => eb.and({ name, version: versions.at(-1)?.version, action: 'deactivate' }))
    .orderBy('id', 'desc')
    .limit(1)
    .executeTakeFirst();
  return last?.release_id != null;
}
