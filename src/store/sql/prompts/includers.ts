// A version holds a copy of each partial that it includes, so releasing a partial changes no other prompt. This does.
import { isSeeded, liveVersion, PRODUCTION, type PromptEntry, versionAt } from '../../../catalog/index.js';
import type { CheckedInput, Includer, Output } from '../../../contract/index.js';
import { ConflictError, NotFoundError } from '../../../core/index.js';
import type { PromptVersion } from '../../../prompt/index.js';
import { readEntries, requireEntry } from '../catalog/entries.js';
import type { LabelMove } from '../catalog/labels.js';
import type { Queries } from '../db/queries.js';
import { beginCheck } from '../safety/index.js';
import { applyMoves } from './promotion.js';
import { authorOfRelease } from './push.js';
import { expectVersion, type Submission, saveVersions } from './save.js';

interface Found {
  includer: Includer;
  /** Its served version, with the partial's present text. */
  updated: Submission;
}

export async function listIncluders(
  tx: Queries,
  { name, label }: CheckedInput<'GET /prompts/includers'>,
): Promise<Output<'GET /prompts/includers'>> {
  const partial = served(await requireEntry(tx, name), label);
  const found = await findIncluders(tx, { name, label, partial });
  return { version: partial?.version ?? null, prompts: found.map(({ includer }) => includer) };
}

export async function updateIncluders(
  tx: Queries,
  {
    name,
    label,
    expectedVersion,
    prompts: chosen,
    dryRun,
    force,
    ...author
  }: CheckedInput<'POST /prompts/update-includers'>,
): Promise<Output<'POST /prompts/update-includers'>> {
  const partial = served(await requireEntry(tx, name), label);
  if (!partial) throw new NotFoundError('version', `"${name}" has no live version. Promote one first.`);
  expectVersion(expectedVersion, partial.version, `${name}@${label}`);
  const found = await findIncluders(tx, { name, label, partial });
  const due = chosen ? choose(found, chosen) : found.filter(({ includer }) => includer.behind && !includer.held);

  const by = authorOfRelease({ ...author, note: author.note ?? `Take version ${partial.version} of ${name}` });
  const check = await beginCheck(tx, { names: due.map(({ updated }) => updated.name) });
  const submissions = due.map(({ updated }) => updated);
  const saved = await saveVersions(tx, submissions, { entries: check.entries, by, label });
  const moves = saved.map(({ entry, stored: { version, hash, active } }): LabelMove => {
    if (active) return { entry, label, version, hash, action: 'promote' };
    throw new ConflictError(`${entry.name}@${version} is this very update, and was deactivated. Activate it first.`);
  });
  return {
    release: moves.length > 0 && !dryRun ? by.release : null,
    labels: await applyMoves(tx, moves, by),
    held: found.flatMap(({ includer: { name, held } }) => (held ? { name, reason: held } : [])),
    safety: await (dryRun ? check.report() : check.finish({ force })),
  };
}

/** The version that callers in the label's environment get. */
function served(entry: PromptEntry, label: string): PromptVersion | undefined {
  const version = versionAt(entry, label) ?? liveVersion(entry);
  return version?.active && !version.problem ? version : undefined;
}

async function findIncluders(
  tx: Queries,
  { name, label, partial }: { name: string; label: string; partial: PromptVersion | undefined },
): Promise<Found[]> {
  const rows = await tx
    .selectFrom('prompt_templates')
    .select('name')
    .distinct()
    .where('cuecard_content', 'like', '%"partials":%')
    .where('name', '<>', name)
    .execute();
  const names = rows.map((row) => row.name).sort();
  const entries = await readEntries(tx, names);
  return names.flatMap((other): Found[] => {
    const entry = entries.get(other) as PromptEntry;
    const current = served(entry, label);
    const pins = Object.values(current?.partials ?? {}).filter((pin) => pin.name === name);
    const stale = partial && pins.find(({ template }) => template !== partial.template);
    const pin = stale ?? pins[0];
    if (!current || !pin) return [];
    const newest = entry.versions.findLast(({ active }) => active)?.version ?? 0;
    const includer = {
      name: other,
      version: current.version,
      pinned: pin.version,
      behind: stale !== undefined,
      newer: newest > current.version ? newest : null,
      held: stale ? whyHeld(entry, label) : null,
    };
    return [{ includer, updated: withPartial(current, partial) }];
  });
}

function whyHeld({ rollout, versions }: PromptEntry, label: string): string | null {
  if (rollout && label === PRODUCTION) return 'A rollout is running, which an update would end.';
  return versions.some(isSeeded) ? 'SQL seeded it, and an update could collide with its next migration.' : null;
}

/** Its other partials stay as they are, and those that the new text brings come as that was saved with them. */
function withPartial(current: PromptVersion, partial: PromptVersion | undefined): Submission {
  const { id, name, version, hash, active, draft, unnamed, createdAt, createdBy, note, problem, ...content } = current;
  const pins = Object.entries({ ...partial?.partials, ...current.partials }).map(([tag, pin]) => [
    tag,
    pin.name === partial?.name ? { name: pin.name, version: partial.version, template: partial.template } : pin,
  ]);
  return { name, content: { ...content, partials: Object.fromEntries(pins) }, keepPartials: true };
}

/** Refuses the whole update if any prompt is no longer as its author saw it. */
function choose(found: readonly Found[], chosen: readonly { name: string; version?: number }[]): Found[] {
  const byName = new Map(found.map((item) => [item.includer.name, item]));
  const due = chosen.map(({ name, version }) => {
    const item = byName.get(name);
    if (!item?.includer.behind) throw new ConflictError(`"${name}" holds no older text of this partial.`);
    if (item.includer.held) throw new ConflictError(`"${name}" cannot be updated. ${item.includer.held}`);
    expectVersion(version, item.includer.version, `"${name}"`);
    return item;
  });
  return [...new Set(due)];
}
