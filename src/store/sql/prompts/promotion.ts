import { labelledVersion, numberedVersion, PRODUCTION, type PromptEntry, versionAt } from '../../../catalog/index.js';
import type {
  Authorship,
  CheckedInput,
  LabelChange,
  MovePreview,
  Output,
  PromotionPreview,
} from '../../../contract/index.js';
import { ConflictError, NotFoundError } from '../../../core/index.js';
import type { PromptVersion } from '../../../prompt/index.js';
import { requireEntry, requireUsable } from '../catalog/entries.js';
import { closeFulfilledRequests, type LabelMove, moveLabels, readHistories, toLabelChange } from '../catalog/labels.js';
import { type Author, authorOf } from '../db/author.js';
import type { Queries } from '../db/queries.js';
import { endByHand } from '../rollouts/index.js';
import { beginCheck, previewMove } from '../safety/index.js';
import { expectVersion } from './save.js';

type CheckedMove = Output<'POST /prompts/promote'>;
/** A prompt's label, and the version that the caller believes it to give. */
type LabelTarget = CheckedInput<'GET /prompts/preview-rollback'>;

export async function previewPromotion(
  tx: Queries,
  { name, version, label }: CheckedInput<'GET /prompts/preview-promotion'>,
): Promise<PromotionPreview> {
  const entry = await requireEntry(tx, name);
  const preview = await previewOf(tx, { entry, label, version: requireUsable(entry, version).version });
  return { ...preview, risks: preview.safety.risks };
}

export async function rollback(tx: Queries, input: CheckedInput<'POST /prompts/rollback'>): Promise<CheckedMove> {
  const by = authorOf(input);
  const check = await beginCheck(tx, { names: [input.name] });
  const move = await planRollback(tx, input);
  const change = toLabelChange(move);
  if (change.version === change.previous) await endByHand(tx, move.entry, { why: `${by.actor} rolled it back.`, by });
  else await applyMoves(tx, [move], by);
  return { ...change, safety: await check.report() };
}

export async function previewRollback(tx: Queries, input: LabelTarget): Promise<MovePreview> {
  return previewOf(tx, await planRollback(tx, input));
}

async function previewOf(tx: Queries, move: Omit<LabelMove, 'action'>): Promise<MovePreview> {
  return { ...toLabelChange(move), endsRollout: endsRollout(move), safety: await previewMove(tx, move) };
}

export async function removeLabel(
  tx: Queries,
  input: CheckedInput<'POST /prompts/remove-label'>,
): Promise<CheckedMove> {
  const { entry, label } = await findLabel(tx, input);
  if (!labelledVersion(entry, label)) throw noLabel(entry, label);
  return moveChecked(tx, { entry, label, version: null, action: 'remove-label' }, input);
}

export async function promote(tx: Queries, input: CheckedInput<'POST /prompts/promote'>): Promise<CheckedMove> {
  const { entry, label } = await findLabel(tx, input);
  const { version } = requireUsable(entry, input.version);
  return moveChecked(tx, { entry, label, version, action: 'promote' }, input);
}

async function moveChecked(
  tx: Queries,
  move: LabelMove,
  options: Authorship & { force?: boolean },
): Promise<CheckedMove> {
  const check = await beginCheck(tx, { names: [move.entry.name], entries: new Map([[move.entry.name, move.entry]]) });
  await applyMoves(tx, [move], authorOf(options));
  return { ...toLabelChange(move), safety: await check.finish(options) };
}

/** With no earlier version, what is left to undo is the rollout, and after that the label's first release. */
async function planRollback(tx: Queries, input: LabelTarget): Promise<LabelMove> {
  const { entry, label } = await findLabel(tx, input);
  const { name } = entry;
  const current = versionAt(entry, label);
  const history = (await readHistories(tx, [{ entry, label }]))(name, label);
  const earlier = earlierVersion(entry, current, history);
  const target = earlier ?? current;
  if (!target) throw noLabel(entry, label);
  if (earlier || endsRollout({ entry, label })) return { entry, label, version: target.version, action: 'rollback' };
  // A seeded version is live without a label, so taking the label away would undo nothing.
  if (history.length === 0 && (target.draft || label !== PRODUCTION)) {
    return { entry, label, version: null, action: 'rollback' };
  }
  throw new ConflictError(
    `"${name}" has no earlier ${label} version than ${target.version} to go back to. Promote the one you want.`,
    { code: 'nothing_to_roll_back' },
  );
}

function endsRollout({ entry, label }: Pick<LabelMove, 'entry' | 'label'>): boolean {
  return label === PRODUCTION && entry.rollout !== undefined;
}

async function findLabel(
  tx: Queries,
  { name, label, expectedVersion }: LabelTarget,
): Promise<{ entry: PromptEntry; label: string }> {
  const entry = await requireEntry(tx, name);
  expectVersion(expectedVersion, versionAt(entry, label)?.version, `${name}@${label}`);
  return { entry, label };
}

/** The last usable version in the label's history; failing that, the next lower one that is not a draft. */
function earlierVersion(
  entry: PromptEntry,
  current: PromptVersion | undefined,
  history: number[],
): PromptVersion | undefined {
  const released = entry.versions.filter(({ draft, version }) => !draft && current && version < current.version);
  return [...released, ...history.map((version) => numberedVersion(entry, version))].findLast(
    (version) => version?.active && !version.problem && version !== current,
  );
}

function noLabel({ name, labels }: PromptEntry, label: string): NotFoundError {
  const known = Object.keys(labels).join(', ') || 'none';
  return new NotFoundError('label', `"${name}" has no ${label} version. Its labels: ${known}.`);
}

export interface Promotion {
  entry: PromptEntry;
  label: string;
  to: PromptVersion;
}

/** Moves labels by hand, with what follows from moving `production`: rollouts end, and requests for it are met. */
export async function applyMoves(tx: Queries, moves: readonly LabelMove[], by: Author): Promise<LabelChange[]> {
  const releases = moves.filter(({ label }) => label === PRODUCTION);
  for (const { entry, version, action } of releases) {
    if (!entry.rollout) continue;
    const change = action === 'promote' ? `promoted version ${version}` : 'rolled the prompt back';
    const why = `${by.actor} ${version === null ? 'removed the production label' : change}.`;
    await endByHand(tx, entry, { released: version, why, by });
  }
  const real = moves.filter(
    ({ entry, label, version }) => (labelledVersion(entry, label)?.version ?? null) !== version,
  );
  await moveLabels(
    tx,
    // Undoing a release has to know whether the version that was live had the label, or was live without it.
    real.map((move) => (by.release && !labelledVersion(move.entry, move.label) ? markNew(move) : move)),
    by,
  );
  if (releases.length > 0) await closeFulfilledRequests(tx, by);
  return moves.map(toLabelChange);
}

function markNew(move: LabelMove): LabelMove {
  return { ...move, detail: { ...move.detail, newLabel: true } };
}
