import {
  isSeeded,
  LATEST,
  labelledVersion,
  numberedVersion,
  type PromptEntry,
  versionAt,
} from '../../../catalog/index.js';
import { ConflictError } from '../../../core/index.js';
import { hashContent, type PromptVersion } from '../../../prompt/index.js';
import { appendLog, type Signature } from '../change-log.js';
import { chunks, type Queries } from '../query-builder.js';
import { toRow } from '../version-rows.js';
import type { Submission } from './batch.js';
import { preparePinning } from './pinning.js';

export interface Saved {
  submission: Submission;
  /** The prompt as it was before; a new one has no versions. */
  entry: PromptEntry;
  stored: PromptVersion;
  created: boolean;
}

export interface SaveContext {
  /** The submitted prompts that exist. */
  entries: ReadonlyMap<string, PromptEntry>;
  by: Signature;
  force?: boolean;
  /** The label that is being pushed: its partials are pinned, and its versions need no copy. */
  label?: string;
}

/** Stores and logs each submission that says something new. It moves no label. Call it inside `changeCatalog`. */
export async function saveVersions(tx: Queries, submissions: Submission[], context: SaveContext): Promise<Saved[]> {
  const { entries, by, force } = context;
  const pin = await preparePinning(tx, submissions, context);
  const highest = await highestVersions(
    tx,
    submissions.map(({ name }) => name),
  );

  // A hash covers a partial's text but not its number. So hashes settle every number, and the numbers then go in the pins.
  const planned = submissions.map((submission) => {
    const { name } = submission;
    const entry = entries.get(name) ?? { name, versions: [], labels: {} };
    const hash = hashContent(pin(submission));
    const same = findSame(entry, { ...submission, hash, label: context.label });
    const version = same?.version ?? submission.version ?? (highest.get(name) ?? 0) + 1;
    if (!same && !force) refuseSeeded(entry);
    return { submission, entry, hash, same, version };
  });
  const numbers = new Map(planned.map(({ submission, version }) => [submission, version]));

  const signature = { createdAt: new Date().toISOString(), createdBy: by.actor, ...(by.note && { note: by.note }) };
  const saved = planned.map(({ submission, entry, hash, same, version }): Saved => {
    if (same) return { submission, entry, stored: same, created: false };
    const { name, origin } = submission;
    const row = { id: `${name}@${version}`, name, version, hash, active: true, draft: true, ...signature, ...origin };
    return { submission, entry, stored: { ...row, ...pin(submission, numbers) }, created: true };
  });

  const added = saved.filter(({ created }) => created);
  for (const chunk of chunks(added)) {
    await tx
      .insertInto('prompt_templates')
      .values(chunk.map(({ stored }) => toRow(stored)))
      .execute();
  }
  await appendLog(
    tx,
    added.map(({ entry, stored: { name, version } }) => ({
      action: 'save',
      name,
      version,
      forced: entry.versions.some(isSeeded),
    })),
    by,
  );
  return saved;
}

/**
 * The stored version that makes a submission needless: the one that the pushed label gives already, the newest, the
 * newest active, or an import's own number. So a deploy of unchanged files neither buries a draft nor ends its rollout.
 */
function findSame(
  entry: PromptEntry,
  { version, hash, label }: { version?: number; hash: string; label?: string },
): PromptVersion | undefined {
  const isSame = (stored?: PromptVersion): boolean => stored?.hash === hash && !stored.problem;
  if (version === undefined) {
    const labelled = label === undefined ? undefined : versionAt(entry, label);
    return [labelled?.active ? labelled : undefined, entry.versions.at(-1), labelledVersion(entry, LATEST)].find(
      isSame,
    );
  }
  const rival = numberedVersion(entry, version);
  if (!rival || isSame(rival)) return rival;
  throw new ConflictError(
    `${entry.name}@${version} exists with other content, and versions are immutable. ` +
      'Import it under another name, or into another store.',
    { code: 'version_exists' },
  );
}

function refuseSeeded({ name, versions }: PromptEntry): void {
  if (!versions.some(isSeeded)) return;
  throw new ConflictError(
    `"${name}" was seeded by SQL, and the next migration that seeds it could collide with a version saved here. ` +
      'Add the version in a migration, save it under another name, or use force (--force).',
    { code: 'seeded_prompt' },
  );
}

/** The highest number that each name has ever had, deleted rows included. */
async function highestVersions(tx: Queries, names: readonly string[]): Promise<Map<string, number>> {
  const highest = new Map<string, number>();
  const select = tx.selectFrom('cuecard_changes').select(['name', 'highest_version']).where('kind', '=', 'prompt');
  for (const chunk of chunks(names)) {
    for (const row of await select.where('name', 'in', chunk).execute()) highest.set(row.name, row.highest_version);
  }
  return highest;
}
