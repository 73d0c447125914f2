import { numberedVersion, PRODUCTION, type PromptEntry, versionAt } from '../../../catalog/index.js';
import type { LabelChange, LogAction } from '../../../contract/index.js';
import type { Author } from '../db/author.js';
import { bulkInsert, chunks, type Queries } from '../db/queries.js';
import { appendLog } from './change-log.js';
import { readVersions } from './read-versions.js';

/** How many rollbacks in a row a label remembers. */
const HISTORY = 200;

const upsertLabels = bulkInsert('cuecard_labels', {
  onConflict: ['name', 'label'],
  replace: ['version', 'hash', 'history'],
});

export interface LabelMove {
  /** The prompt as it is before the move. */
  entry: PromptEntry;
  label: string;
  /** Null removes the label. */
  version: number | null;
  /** Of a version that is too new to be in `entry`. */
  hash?: string;
  /** `rollback` steps back through the label's history. Any other adds to it. */
  action: LogAction;
  detail?: Record<string, unknown>;
}

export function toLabelChange({ entry, label, version }: Pick<LabelMove, 'entry' | 'label' | 'version'>): LabelChange {
  return { name: entry.name, label, version, previous: versionAt(entry, label)?.version ?? null };
}

/** Moves labels and logs it, with no checks. Call it inside `changeCatalog`, with each label at most once. */
export async function moveLabels(tx: Queries, moves: readonly LabelMove[], by: Author): Promise<void> {
  for (const chunk of chunks(moves)) {
    const historyOf = await readHistories(tx, chunk);
    const rows = [];
    for (const move of chunk) {
      const { name, label, version, previous } = toLabelChange(move);
      if (version === null) {
        await tx.deleteFrom('cuecard_labels').where('name', '=', name).where('label', '=', label).execute();
        continue;
      }
      let history = historyOf(name, label);
      if (move.action === 'rollback') history = history.slice(0, Math.max(history.lastIndexOf(version), 0));
      else if (previous !== null && previous !== version) history = [...history, previous].slice(-HISTORY);
      const hash = move.hash ?? numberedVersion(move.entry, version)?.hash ?? null;
      rows.push({ name, label, version, hash, history: JSON.stringify(history) });
    }
    await upsertLabels(tx, rows);
  }
  const changes = moves.map(({ action, detail, ...move }) => {
    const { name, label, version, previous } = toLabelChange(move);
    return { action, name, label, version: version ?? undefined, previous: previous ?? undefined, detail };
  });
  await appendLog(tx, changes, by);
}

/** Ties the labels of an earlier release's store or export, which have only a number, to their versions' content. */
export async function fillLabelHashes(tx: Queries): Promise<void> {
  const labels = await tx.selectFrom('cuecard_labels').select(['name', 'version']).where('hash', 'is', null).execute();
  const labelled = new Set(labels.map(({ name, version }) => `${name}@${version}`));
  for (const names of chunks([...new Set(labels.map(({ name }) => name))])) {
    for (const { name, version, hash } of await readVersions(tx, names)) {
      if (!labelled.has(`${name}@${version}`)) continue;
      const update = tx.updateTable('cuecard_labels').set({ hash }).where('hash', 'is', null);
      await update.where((eb) => eb.and({ name, version })).execute();
    }
  }
}

/** Looks up the versions that one of these labels gave before, oldest first. */
export async function readHistories(
  tx: Queries,
  labels: readonly Pick<LabelMove, 'entry' | 'label'>[],
): Promise<(name: string, label: string) => number[]> {
  const rows = await tx
    .selectFrom('cuecard_labels')
    .selectAll()
    .where('name', 'in', [...new Set(labels.map(({ entry }) => entry.name))])
    .where('label', 'in', [...new Set(labels.map(({ label }) => label))])
    .execute();
  const histories = new Map(rows.map(({ name, label, history }) => [`${name}@${label}`, history]));
  return (name, label) => JSON.parse(histories.get(`${name}@${label}`) ?? '[]');
}

/** Closes the release requests whose version has gone live. */
export async function closeFulfilledRequests(tx: Queries, { actor, note }: Author): Promise<void> {
  await tx
    .updateTable('cuecard_release_requests')
    .set({ state: 'approved', decided_at: new Date().toISOString(), decided_by: actor, decision_note: note ?? null })
    .where('state', '=', 'open')
    .where((eb) =>
      eb.exists(
        eb
          .selectFrom('cuecard_labels as live')
          .select('live.name')
          .where('live.label', '=', PRODUCTION)
          .whereRef('live.name', '=', 'cuecard_release_requests.name')
          .whereRef('live.version', '=', 'cuecard_release_requests.version'),
      ),
    )
    .execute();
}
