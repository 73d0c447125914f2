import { isSeeded, PRODUCTION, type PromptEntry } from '../../../catalog/index.js';
import type { LabelChange } from '../../prompt-store.js';
import type { Signature } from '../change-log.js';
import { readEntries } from '../entries.js';
import type { LabelMove } from '../labels.js';
import { chunks, type Queries } from '../query-builder.js';
import { setActive } from './activation.js';
import type { Submission } from './batch.js';
import { applyMoves } from './moves.js';

/** Notes which set of files the prompts came from. Only that set may prune them; imported prompts belong to none. */
export async function claimPrompts(tx: Queries, submissions: readonly Submission[], source: string): Promise<void> {
  const rows = submissions.filter(({ version }) => version === undefined).map(({ name }) => ({ name, source }));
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
  { source, label = PRODUCTION, by }: { source: string; label?: string; by: Signature },
): Promise<{ names: string[]; labels: LabelChange[] }> {
  const claimed = await tx.selectFrom('cuecard_sources').select('name').where('source', '=', source).execute();
  const gone = await readEntries(
    tx,
    claimed.map(({ name }) => name).filter((name) => !kept.has(name)),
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
export async function wasPruned(tx: Queries, { name, versions }: PromptEntry): Promise<boolean> {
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
