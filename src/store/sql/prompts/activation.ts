import type { PromptEntry } from '../../../catalog/index.js';
import type { CheckedInput } from '../../../contract/index.js';
import { ConflictError } from '../../../core/index.js';
import type { PromptVersion } from '../../../prompt/index.js';
import { appendLog } from '../catalog/change-log.js';
import { requireEntry, requireVersion } from '../catalog/entries.js';
import { type Author, authorOf } from '../db/author.js';
import { chunks, type Queries } from '../db/queries.js';
import { beginCheck } from '../safety/index.js';

/** Activates or deactivates one version, after the safety check. */
export async function changeActivation(
  tx: Queries,
  input: CheckedInput<'POST /prompts/activate'>,
  active: boolean,
): Promise<PromptVersion> {
  const entry = await requireEntry(tx, input.name);
  const version = requireVersion(entry, input.version);
  if (!active && version.active) refuseInUse(entry, version);
  const check = await beginCheck(tx, { names: [input.name] });
  await setActive(tx, [version], { active, by: authorOf(input) });
  await check.finish({ force: input.force });
  return { ...version, active };
}

/** Changes and logs the versions that are not so already, with no checks. */
export async function setActive(
  tx: Queries,
  versions: readonly PromptVersion[],
  { active, by }: { active: boolean; by: Author },
): Promise<void> {
  const changing = versions.filter((version) => version.active !== active);
  const update = tx.updateTable('prompt_templates').set({ is_active: active, updated_at: new Date().toISOString() });
  for (const ids of chunks(changing.map(({ id }) => id))) await update.where('prompt_template_id', 'in', ids).execute();
  const action = active ? 'activate' : 'deactivate';
  await appendLog(
    tx,
    changing.map(({ name, version }) => ({ action, name, version })),
    by,
  );
}

function refuseInUse({ labels, rollout }: PromptEntry, { name, version }: PromptVersion): void {
  const held = Object.keys(labels).filter((label) => labels[label] === version);
  const inRollout = rollout?.control === version || rollout?.arms.some((arm) => arm.version === version);
  if (held.length === 0 && !inRollout) return;
  const reason =
    held.length > 0
      ? `it is labelled ${held.join(' and ')}. Roll it back, or move or remove the label first`
      : 'it is part of a running rollout. Stop the rollout first';
  throw new ConflictError(`${name}@${version} cannot be deactivated: ${reason}.`, { code: 'version_in_use' });
}
