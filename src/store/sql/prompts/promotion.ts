import { labelledVersion, numberedVersion, PRODUCTION, type PromptEntry, versionAt } from '../../../catalog/index.js';
import { ConflictError, NotFoundError } from '../../../core/index.js';
import { checkLabel, type PromptVersion } from '../../../prompt/index.js';
import { authorOf, checkKeys, optionalFlag } from '../../arguments.js';
import type { LabelChange, LabelOptions, PromoteOptions, PromptStore, VersionSelector } from '../../prompt-store.js';
import type { Database } from '../database.js';
import { requireEntry, requireUsable } from '../entries.js';
import { describeMove, type LabelMove, readHistories } from '../labels.js';
import type { Queries } from '../query-builder.js';
import { endRollout } from '../rollouts/index.js';
import { applyMoves, promoteAll, promotionRisksOf } from './moves.js';
import { expectVersion } from './save.js';

export function promotion(
  db: Database,
): Pick<PromptStore, 'promote' | 'previewPromotion' | 'rollback' | 'previewRollback' | 'removeLabel'> {
  return {
    async promote(name, version, options = {}) {
      checkKeys(options, 'The options', ['label', 'force', 'expectedVersion', 'actor', 'note']);
      return db.changeCatalog((tx) => promote(tx, { name, version }, options));
    },

    async previewPromotion(name, selector, options = {}) {
      checkKeys(options, 'The options', ['label']);
      return db.read(async (tx) => {
        const { entry, label } = await findLabel(tx, name, options);
        const to = requireUsable(entry, selector);
        return {
          ...describeMove({ entry, label, version: to.version }),
          risks: await promotionRisksOf(tx, { entry, label, to }),
          endsRollout: endsRollout({ entry, label }),
        };
      });
    },

    async rollback(name, options = {}) {
      const by = authorOf(checkKeys(options, 'The options', ['label', 'expectedVersion', 'actor', 'note']));
      return db.changeCatalog(async (tx) => {
        const move = await planRollback(tx, name, options);
        const change = describeMove(move);
        if (change.version === change.previous) await endRollout(tx, name, `${by.actor} rolled it back.`, by);
        else await applyMoves(tx, [move], by);
        return change;
      });
    },

    async previewRollback(name, options = {}) {
      checkKeys(options, 'The options', ['label', 'expectedVersion']);
      const move = await db.read((tx) => planRollback(tx, name, options));
      return { ...describeMove(move), endsRollout: endsRollout(move) };
    },

    async removeLabel(name, given, options = {}) {
      const by = authorOf(checkKeys(options, 'The options', ['expectedVersion', 'actor', 'note']));
      return db.changeCatalog(async (tx) => {
        const { entry, label } = await findLabel(tx, name, { ...options, label: checkLabel(given) });
        if (!labelledVersion(entry, label)) throw noLabel(entry, label);
        const move = { entry, label, version: null, action: 'remove-label' } as const;
        await applyMoves(tx, [move], by);
        return describeMove(move);
      });
    },
  };
}

export async function promote(
  tx: Queries,
  { name, version }: { name: string; version: VersionSelector },
  options: PromoteOptions,
): Promise<LabelChange> {
  const { entry, label } = await findLabel(tx, name, options);
  const to = requireUsable(entry, version);
  await promoteAll(tx, [{ entry, label, to }], { by: authorOf(options), force: optionalFlag(options.force, 'force') });
  return describeMove({ entry, label, version: to.version });
}

/** With no earlier version the label stays where it is, and all that is left to undo is the rollout. */
async function planRollback(tx: Queries, name: string, options: LabelOptions): Promise<LabelMove> {
  const { entry, label } = await findLabel(tx, name, options);
  const current = versionAt(entry, label);
  const earlier = earlierVersion(entry, current, (await readHistories(tx, [name]))(name, label));
  const target = earlier ?? current;
  if (!target) throw noLabel(entry, label);
  if (!earlier && !endsRollout({ entry, label })) {
    throw new ConflictError(
      `"${name}" has no earlier ${label} version than ${target.version} to go back to. Promote the one you want.`,
      { code: 'nothing_to_roll_back' },
    );
  }
  return { entry, label, version: target.version, action: 'rollback' };
}

function endsRollout({ entry, label }: Pick<LabelMove, 'entry' | 'label'>): boolean {
  return label === PRODUCTION && entry.rollout !== undefined;
}

async function findLabel(
  tx: Queries,
  name: string,
  options: LabelOptions,
): Promise<{ entry: PromptEntry; label: string }> {
  const label = checkLabel(options.label ?? PRODUCTION);
  const entry = await requireEntry(tx, name);
  expectVersion(options.expectedVersion, versionAt(entry, label)?.version, `${name}@${label}`);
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
