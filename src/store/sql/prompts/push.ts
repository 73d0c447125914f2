import { randomBytes } from 'node:crypto';
import { PRODUCTION } from '../../../catalog/index.js';
import { InputError } from '../../../core/index.js';
import { checkLabel, type StoredAgent } from '../../../prompt/index.js';
import { authorOf, checkKeys, optionalFlag, optionalText } from '../../arguments.js';
import type { PromptStore, PushOptions, PushResult } from '../../prompt-store.js';
import { changeAgents, readAgents, sameAgent } from '../agents.js';
import type { Signature } from '../change-log.js';
import type { Database } from '../database.js';
import { orUndone } from '../dry-run.js';
import { readEntries } from '../entries.js';
import type { Queries } from '../query-builder.js';
import { checkBatch } from './batch.js';
import { promoteAll } from './moves.js';
import { claimPrompts, prune } from './prune.js';
import { planLabels, type ReleasePolicy } from './push-labels.js';
import { saveVersions } from './versions.js';

interface Push extends ReleasePolicy {
  dryRun: boolean;
  prune: boolean;
  force: boolean;
  source: string;
}

export function pushing(db: Database): Pick<PromptStore, 'push'> {
  return {
    async push(batch, options = {}) {
      const push = checkOptions(options);
      const { submissions, agents } = checkBatch(batch);
      if (push.prune && submissions.length === 0) {
        throw new InputError('A push with no prompts cannot prune: it would retire them all. Check the path.');
      }
      const { by, dryRun } = push;

      async function apply(tx: Queries): Promise<PushResult> {
        const names = submissions.map(({ name }) => name);
        const agentChanges = await pushAgents(tx, agents, push);
        const saved = await saveVersions(tx, submissions, { ...push, entries: await readEntries(tx, names) });
        const promoted = await promoteAll(tx, await planLabels(tx, saved, push), push);
        // A claim decides what a later release prunes, so a push that may not release claims only new prompts.
        const claimed = saved.filter(({ entry }) => push.mayRelease || entry.versions.length === 0);
        await claimPrompts(
          tx,
          claimed.map(({ submission }) => submission),
          push.source,
        );
        const pruned = push.prune ? await prune(tx, new Set(names), push) : { names: [], labels: [] };
        const labels = [...promoted, ...pruned.labels];
        const released =
          labels.length + pruned.names.length > 0 ||
          agentChanges.some(({ change }) => change === 'created' || change === 'updated');
        return {
          release: released && !dryRun ? by.release : null,
          dryRun,
          prompts: saved.map(({ stored: { name, version, hash }, created }) => ({ name, version, hash, created })),
          agents: agentChanges,
          labels,
          pruned: pruned.names,
        };
      }

      return orUndone(db, dryRun, apply);
    },
  };
}

export function signRelease(options: PushOptions): Signature & { release: string } {
  return { ...authorOf(options), release: `rel_${randomBytes(6).toString('hex')}` };
}

function checkOptions(options: PushOptions): Push & { by: { release: string } } {
  checkKeys(options, 'The options', ['label', 'release', 'dryRun', 'prune', 'source', 'force', 'actor', 'note']);
  const push = {
    by: signRelease(options),
    label: options.label == null ? undefined : checkLabel(options.label),
    mayRelease: optionalFlag(options.release, 'release') ?? true,
    dryRun: optionalFlag(options.dryRun, 'dryRun') ?? false,
    prune: optionalFlag(options.prune, 'prune') ?? false,
    force: optionalFlag(options.force, 'force') ?? false,
    source: optionalText(options.source, 'source') ?? '',
  };
  if (!push.mayRelease && (push.label ?? (push.prune && PRODUCTION)) === PRODUCTION) {
    throw new InputError(
      `A push that does not release cannot ${push.label ? 'move production' : 'prune'}, which changes what is live. ` +
        'Give another label, such as staging.',
    );
  }
  return push;
}

async function pushAgents(tx: Queries, agents: StoredAgent[], { mayRelease, by }: Push): Promise<PushResult['agents']> {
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
